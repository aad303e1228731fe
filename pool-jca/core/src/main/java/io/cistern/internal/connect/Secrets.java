package io.cistern.internal.connect;

import io.cistern.internal.settings.PoolSettings;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Masks a pool's secrets in text and in exceptions: whatever stands where a URL has its password,
 * and every password that the pool has used lately, wherever it stands. Thread-safe.
 */
public final class Secrets {
  private static final String MASK = "***";
  private static final int REMEMBERED = 256;

  /** A shorter password is masked only as a whole word, or it would garble every message. */
  private static final int DISTINCTIVE_LENGTH = 6;

  private static final String SECRET_NAME =
      "(?:password\\d?|passwd|pwd|secret|token|passphrase|credentials?|(?:api|access|private|secret)_?key)";
  private static final Pattern NAMES_A_SECRET = Pattern.compile("(?i)" + SECRET_NAME + "$");
  private static final List<Pattern> IN_URL =
      List.of(
          Pattern.compile("(?i)" + SECRET_NAME + "\\s*=\\s*(\\{(?:[^}]|}})*+}|[^;&\\r\\n]+)"),
          // scheme://user:password@host, and Redis's scheme://password@host
          Pattern.compile("://(?:[^:/@\\s]*:)?([^\\s=]+)@"),
          Pattern.compile("://(?:[^:/@\\s]*:)?([^\\s?;]+)@"),
          // Oracle's user/password@host
          Pattern.compile("(?i)jdbc:oracle:\\w+:[^/@\\s]+/(\\S+)@"));

  private final List<String> configured;
  private final Set<String> recent = new LinkedHashSet<>();

  public Secrets(PoolSettings settings) {
    add(settings.password());
    addThoseIn(settings.url());
    settings
        .driverProperties()
        .forEach(
            (name, value) -> {
              if (NAMES_A_SECRET.matcher(name).find()) {
                add(value);
              }
              addThoseIn(value);
            });
    configured = List.copyOf(recent);
  }

  public synchronized void add(@Nullable String secret) {
    if (secret == null || secret.isEmpty()) {
      return;
    }
    recent.remove(secret);
    recent.add(secret);
    if (recent.size() > REMEMBERED) {
      recent.remove(recent.iterator().next());
    }
  }

  void addThoseIn(@Nullable String url) {
    for (Pattern pattern : IN_URL) {
      pattern
          .matcher(Objects.toString(url, ""))
          .results()
          .forEach(found -> addWithDecoded(found.group(1)));
    }
  }

  private void addWithDecoded(String secret) {
    add(secret);
    add(URLDecoder.decode(secret.replaceAll("%(?!\\p{XDigit}{2})", "%25"), StandardCharsets.UTF_8));
  }

  public String mask(String text) {
    String masked = text;
    for (String secret : longestFirst()) {
      masked =
          secret.length() >= DISTINCTIVE_LENGTH
              ? masked.replace(secret, MASK)
              : masked.replaceAll("(?<!\\w)" + Pattern.quote(secret) + "(?!\\w)", MASK);
    }
    return masked;
  }

  /** Returns the failure itself if it shows no secret, and otherwise a copy that does not. */
  public Throwable mask(Throwable failure) {
    return mask(failure, Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  private Throwable mask(Throwable failure, Set<Throwable> seen) {
    if (!seen.add(failure)) {
      return new Exception(mask(failure.toString()));
    }
    Throwable cause = failure.getCause();
    Throwable maskedCause = cause == null ? null : mask(cause, seen);
    String text = mask(failure.toString());
    if (maskedCause == cause
        && text.equals(failure.toString())
        && Arrays.stream(failure.getSuppressed()).allMatch(other -> mask(other, seen) == other)) {
      return failure;
    }
    Throwable copy = new MaskedException(text, maskedCause);
    copy.setStackTrace(failure.getStackTrace());
    return copy;
  }

  private synchronized List<String> longestFirst() {
    return Stream.concat(configured.stream(), recent.stream())
        .sorted(Comparator.comparingInt(String::length).reversed())
        .toList();
  }
}
