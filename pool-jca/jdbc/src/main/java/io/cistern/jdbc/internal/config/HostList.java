package io.cistern.jdbc.internal.config;

import static io.cistern.jdbc.internal.config.JdbcSettings.HOST_PLACEHOLDER;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads and checks the setting {@code hosts}. */
public final class HostList {
  private static final int MOST_HOSTS = 32;

  /** An entry goes into a URL, so it has none of a URL's separators. */
  private static final Pattern ENTRY =
      Pattern.compile("(?:\\w[\\w.-]*|\\[[\\p{XDigit}:.]+\\])(?::([1-9]\\d{0,4}))?");

  private HostList() {}

  public static List<String> of(JdbcSettings settings) {
    String hosts = settings.hosts();
    return hosts == null
        ? List.of()
        : Arrays.stream(hosts.split(",", -1)).map(String::strip).toList();
  }

  public static boolean hasPlaceholder(@Nullable String text) {
    return text != null && text.contains(HOST_PLACEHOLDER);
  }

  static void check(JdbcSettings settings) {
    if (settings.connectionProperties().values().stream().anyMatch(HostList::hasPlaceholder)) {
      throw new IllegalArgumentException("{host} stands only in url, not in connectionProperties");
    }
    List<String> hosts = of(settings);
    if (hosts.isEmpty() && hasPlaceholder(settings.url())) {
      throw new IllegalArgumentException("url has {host}, but hosts is not set");
    }
    if (hosts.isEmpty() && settings.readFromReplicas()) {
      throw new IllegalArgumentException("readFromReplicas needs hosts");
    }
    if (!hosts.isEmpty() && !hasPlaceholder(settings.url()) && settings.keyResolver() == null) {
      throw new IllegalArgumentException(
          "hosts needs {host} in url, as in jdbc:postgresql://{host}/shop");
    }
    if (hosts.size() > MOST_HOSTS) {
      throw new IllegalArgumentException("hosts has more than " + MOST_HOSTS + " entries");
    }
    Set<String> seen = new HashSet<>();
    for (String host : hosts) {
      // A bad entry is not quoted, because it may be a piece of a URL with a password.
      Matcher entry = ENTRY.matcher(host);
      if (!entry.matches()
          || (entry.group(1) != null && Integer.parseInt(entry.group(1)) > 65535)) {
        throw new IllegalArgumentException(
            "entry "
                + (seen.size() + 1)
                + " of hosts is not a name or an address with an optional port, such as db1:5432");
      }
      if (!seen.add(host.toLowerCase(Locale.ROOT))) {
        throw new IllegalArgumentException("hosts has " + host + " twice");
      }
    }
  }
}
