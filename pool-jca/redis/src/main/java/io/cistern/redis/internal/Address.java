package io.cistern.redis.internal;

import io.cistern.Endpoint;
import io.lettuce.core.CredentialsProvider;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterURIUtil;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** A Redis URL and the login for it, as they were at one connect. */
final class Address {
  private static final Pattern HAS_TIMEOUT = Pattern.compile("(?i)[?&;]timeout=");
  private static final Pattern HAS_BAD_TIMEOUT =
      Pattern.compile("(?i)[?&;]timeout=(?!-?\\d+(ns|us|ms|s|m|h|d)?([&;#]|$))");

  final String url;
  final Duration commandTimeout;
  final RedisCredentials credentials;
  private final RedisURI uri;
  private final RedisSettings settings;

  Address(Endpoint endpoint, RedisSettings settings, long connectMillis) {
    this.settings = settings;
    if (endpoint.url() == null) {
      throw new IllegalArgumentException("neither url nor the keyResolver gives a URL");
    }
    url = endpoint.url();
    uri = parse(url);
    commandTimeout =
        HAS_TIMEOUT.matcher(url).find()
            ? uri.getTimeout()
            : Duration.ofMillis(settings.commandTimeoutMillis());
    RedisCredentials inUrl =
        uri.getCredentialsProviderAsync().resolveCredentialsAsync().toCompletableFuture().join();
    credentials =
        RedisCredentials.just(
            endpoint.username() != null ? endpoint.username() : inUrl.getUsername(),
            endpoint.password() != null ? endpoint.password().toCharArray() : inUrl.getPassword());
    uri.setCredentialsProvider(CredentialsProvider.from(() -> credentials));
    uri.setTimeout(Duration.ofMillis(connectMillis));
  }

  /** Parses a URL, with an error that repeats no part of it, since any part may be a password. */
  static RedisURI parse(String url) {
    if (HAS_BAD_TIMEOUT.matcher(url).find()) {
      // Lettuce would read 1.5s as 1 ms, and what it cannot read at all as a minute.
      throw new IllegalArgumentException(
          "the timeout in url must be a whole number and a unit, such as 1500ms, 2s or 1m");
    }
    try {
      RedisURI parsed = RedisURI.create(url);
      seedsOf(parsed, url);
      return parsed;
    } catch (RuntimeException mayShowPassword) {
      throw new IllegalArgumentException(
          "url is not a Redis URL. Write redis://host:port/database, rediss:// for TLS,"
              + " redis://host:port,host:port for a cluster, or"
              + " redis-sentinel://host:port,host:port/database#master;"
              + " the database is a number, and a password is percent-encoded");
    }
  }

  static boolean namesSeveralNodes(RedisURI uri) {
    return uri.getHost() != null && uri.getHost().contains(",");
  }

  private static List<RedisURI> seedsOf(RedisURI uri, String url) {
    return namesSeveralNodes(uri) ? RedisClusterURIUtil.toRedisURIs(URI.create(url)) : List.of(uri);
  }

  boolean usesSentinel() {
    return !uri.getSentinels().isEmpty();
  }

  boolean namesSeveralNodes() {
    return namesSeveralNodes(uri);
  }

  String masterName() {
    return uri.getSentinelMasterId();
  }

  int database() {
    return uri.getDatabase();
  }

  String clientName() {
    return Objects.toString(uri.getClientName(), "");
  }

  /** The data nodes that the URL names. */
  List<RedisURI> seeds() {
    return namesSeveralNodes()
        ? seedsOf(uri, url).stream().map(seed -> node(seed.getHost(), seed.getPort())).toList()
        : List.of(RedisURI.builder(uri).build());
  }

  /** A data node, with the URL's login, database and TLS. */
  RedisURI node(String host, int port) {
    return RedisURI.builder(uri).withHost(host).withPort(port).build();
  }

  /** The Sentinels that the URL names, with their own login. */
  List<RedisURI> sentinels() {
    RedisCredentials login =
        RedisCredentials.just(settings.sentinelUsername(), settings.sentinelPassword());
    List<RedisURI> sentinels = new ArrayList<>();
    for (RedisURI named : uri.getSentinels()) {
      RedisURI sentinel = node(named.getHost(), named.getPort());
      sentinel.setDatabase(0);
      sentinel.setCredentialsProvider(CredentialsProvider.from(() -> login));
      sentinels.add(sentinel);
    }
    return sentinels;
  }

  /** The whole URL, for a client that finds the master by itself. */
  RedisURI forOwnClient() {
    RedisURI own;
    if (usesSentinel()) {
      RedisURI.Builder builder = RedisURI.builder(uri).withSentinelMasterId(masterName());
      sentinels().forEach(builder::withSentinel);
      own = builder.build();
    } else {
      own = seeds().get(0);
    }
    own.setTimeout(commandTimeout);
    return own;
  }
}
