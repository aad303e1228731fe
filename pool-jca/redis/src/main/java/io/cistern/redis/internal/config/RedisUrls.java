package io.cistern.redis.internal.config;

import static io.cistern.internal.settings.PoolSettings.KEY_PLACEHOLDER;

import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads Redis URLs, also those that Lettuce's own parser misreads. */
public final class RedisUrls {
  private static final Pattern TIMEOUT = Pattern.compile("(?i)[?&;]timeout=");
  private static final Pattern BAD_TIMEOUT =
      Pattern.compile("(?i)[?&;]timeout=(?!-?\\d+(ns|us|ms|s|m|h|d)?([&;#]|$))");
  private static final Pattern LOGIN = Pattern.compile("^([^/]*//)([^/?#]*)@");
  private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[[^\\]]+\\]|[^:]+)(?::(\\d+))?");
  private static final Pattern KEY_AS_DATABASE =
      Pattern.compile("[^/{]*//[^/?#{]+/" + Pattern.quote(KEY_PLACEHOLDER) + "([?#][^{]*)?");

  private RedisUrls() {}

  /**
   * Parses a URL. For a list of nodes, the host of the result is the whole list.
   *
   * @throws IllegalArgumentException that repeats no part of the URL, which may hold a password
   */
  public static RedisURI parse(String url) {
    if (BAD_TIMEOUT.matcher(url).find()) {
      // Lettuce would read 1.5s as 1 ms, and what it cannot read at all as a minute.
      throw new IllegalArgumentException(
          "the timeout in url must be a whole number and a unit, such as 1500ms, 2s or 1m");
    }
    try {
      RedisURI parsed = RedisURI.create(escapeAtSigns(url));
      List<RedisURI> nodes = nodes(parsed);
      return nodes.size() == 1 ? nodes.get(0) : parsed;
    } catch (RuntimeException mayShowPassword) {
      throw new IllegalArgumentException(
          "url is not a Redis URL. Write redis://host:port/database, rediss:// for TLS,"
              + " redis://host:port,host:port for a cluster, or"
              + " redis-sentinel://host:port,host:port/database#master;"
              + " the database is a number, and a password is percent-encoded");
    }
  }

  /** Only the last at sign ends the login. Any other belongs to the user name or the password. */
  private static String escapeAtSigns(String url) {
    Matcher login = LOGIN.matcher(url);
    return login.find()
        ? login.group(1) + login.group(2).replace("@", "%40") + url.substring(login.end(2))
        : url;
  }

  /**
   * Returns one URI for each node that a parsed URL names. Where {@link java.net.URI} sees no host
   * name, as in a list or a name with an underscore, Lettuce leaves the ports in the host.
   */
  static List<RedisURI> nodes(RedisURI parsed) {
    return parsed.getHost() == null
        ? List.of(parsed)
        : Stream.of(parsed.getHost().split(",")).map(node -> node(parsed, node)).toList();
  }

  private static RedisURI node(RedisURI parsed, String hostAndPort) {
    Matcher parts = HOST_AND_PORT.matcher(hostAndPort);
    if (!parts.matches()) {
      throw new IllegalArgumentException("not a host and a port");
    }
    int port = parts.group(2) == null ? parsed.getPort() : Integer.parseInt(parts.group(2));
    return RedisURI.builder(parsed).withHost(parts.group(1)).withPort(port).build();
  }

  public static boolean namesSeveralNodes(RedisURI parsed) {
    return parsed.getHost() != null && parsed.getHost().contains(",");
  }

  /** Returns the first of the nodes that a parsed URL names. */
  public static RedisURI firstNode(RedisURI parsed) {
    return nodes(parsed).get(0);
  }

  /** Returns the URL's timeout, or else the pool's. The URL may still have its placeholder. */
  public static Duration commandTimeout(@Nullable String url, RedisSettings settings) {
    return url != null && TIMEOUT.matcher(url).find()
        ? parse(url.replace(KEY_PLACEHOLDER, "0")).getTimeout()
        : Duration.ofMillis(settings.commandTimeoutMillis());
  }

  /** Whether the tenant's key stands for the database, and for no other part of the URL. */
  public static boolean hasKeyOnlyAsDatabase(String url) {
    return KEY_AS_DATABASE.matcher(url).matches();
  }
}
