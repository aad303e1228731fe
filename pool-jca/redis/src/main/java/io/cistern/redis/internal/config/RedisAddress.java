package io.cistern.redis.internal.config;

import io.cistern.Endpoint;
import io.cistern.redis.internal.lettuce.Logins;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A Redis URL and the login for it, as they were at one connect. */
public final class RedisAddress {
  private final String url;
  private final Duration commandTimeout;
  private final RedisCredentials credentials;
  private final RedisURI uri;
  private final RedisSettings settings;

  RedisAddress(Endpoint endpoint, RedisSettings settings, long connectMillis) {
    this.settings = settings;
    if (endpoint.url() == null) {
      throw new IllegalArgumentException("neither url nor the keyResolver gives a URL");
    }
    url = endpoint.url();
    uri = RedisUrls.parse(url);
    commandTimeout = RedisUrls.commandTimeout(url, settings);
    RedisCredentials inUrl = Logins.of(uri);
    credentials =
        RedisCredentials.just(
            endpoint.username() != null ? endpoint.username() : inUrl.getUsername(),
            endpoint.password() != null ? endpoint.password().toCharArray() : inUrl.getPassword());
    Logins.set(uri, () -> credentials);
    uri.setTimeout(Duration.ofMillis(connectMillis));
  }

  public String url() {
    return url;
  }

  public Duration commandTimeout() {
    return commandTimeout;
  }

  public RedisCredentials credentials() {
    return credentials;
  }

  public boolean usesSentinel() {
    return !uri.getSentinels().isEmpty();
  }

  public String masterName() {
    return uri.getSentinelMasterId();
  }

  public Duration connectTimeout() {
    return uri.getTimeout();
  }

  public int database() {
    return uri.getDatabase();
  }

  public String clientName() {
    return Objects.toString(uri.getClientName(), "");
  }

  /** Returns the data nodes that the URL names. */
  public List<RedisURI> seeds() {
    return RedisUrls.nodes(RedisURI.builder(uri).build());
  }

  /** Returns a data node's URI, with the URL's login, database and TLS. */
  public RedisURI node(String host, int port) {
    return RedisURI.builder(uri).withHost(host).withPort(port).build();
  }

  /** Returns the Sentinels that the URL names, with their own login. */
  public List<RedisURI> sentinels() {
    RedisCredentials login =
        RedisCredentials.just(settings.sentinelUsername(), settings.sentinelPassword());
    List<RedisURI> sentinels = new ArrayList<>();
    for (RedisURI named : uri.getSentinels()) {
      RedisURI sentinel = node(named.getHost(), named.getPort());
      sentinel.setDatabase(0);
      Logins.set(sentinel, () -> login);
      sentinels.add(sentinel);
    }
    return sentinels;
  }

  /** Returns the whole URL, for a client that finds the master by itself. */
  public RedisURI forApplicationClient() {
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
