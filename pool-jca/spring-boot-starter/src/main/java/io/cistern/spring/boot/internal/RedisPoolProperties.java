package io.cistern.spring.boot.internal;

import io.cistern.redis.internal.config.RedisSettings;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;

/**
 * Gathers the Redis pool's settings. From the weakest to the strongest, they come from {@code
 * spring.data.redis}, {@code cistern.redis} and the application's connection details.
 */
public final class RedisPoolProperties {
  /** The prefix of the pool's own properties. */
  public static final String PREFIX = "cistern.redis";

  /** Spring Boot has no cap unless it is given one, so a cap of 10 could stop working code. */
  static final Map<String, String> DEFAULTS = Map.of("poolName", "redis", "maxTotal", "-1");

  private static final String SPRING = "spring.data.redis";
  private static final String DEFAULT_URL = "redis://localhost:6379";

  /** The keys of Spring Boot's pool, and the settings that mean the same. */
  private static final Map<String, String> COUNTERPARTS =
      Map.of(
          "lettuce.pool.max-active", "maxTotal",
          "lettuce.pool.max-idle", "maxIdle",
          "lettuce.pool.min-idle", "minIdle",
          "lettuce.pool.max-wait", "maxWaitMillis",
          "lettuce.pool.time-between-eviction-runs", "timeBetweenEvictionRunsMillis");

  private final PropertyKeys keys;
  private final SettingsBinder binder;
  private final DataRedisProperties spring;
  private final DataRedisConnectionDetails details;
  private final RedisServers servers;
  private final LettuceClientConfiguration client;
  private final PoolProperties pool = new PoolProperties();

  private RedisPoolProperties(
      ApplicationContext context, DataRedisProperties spring, DataRedisConnectionDetails details) {
    this.spring = spring;
    this.details = details;
    keys = new PropertyKeys(context.getEnvironment());
    binder = new SettingsBinder(keys, RedisSettings.class);
    servers = RedisServers.find(context, details);
    client = RedisClientCustomizers.apply(context, spring);
  }

  public static Properties read(
      ApplicationContext context, DataRedisProperties spring, DataRedisConnectionDetails details) {
    return new RedisPoolProperties(context, spring, details).gather();
  }

  private Properties gather() {
    keys.skip(PREFIX + ".enabled");
    Map<String, String> own = binder.bind(PREFIX);
    if (!own.containsKey("configFile")) {
      pool.putAll(DEFAULTS);
    }
    pool.putAll(binder.bindAs(SPRING + ".lettuce.shutdown-timeout", "shutdownWaitMillis"));
    if (isFalse("lettuce.pool.enabled")) {
      keys.ignoreUnread(SPRING + ".lettuce.pool", "lettuce.pool.enabled is false");
    } else {
      COUNTERPARTS.forEach(
          (key, setting) -> pool.putAll(binder.bindAs(SPRING + "." + key, setting)));
    }
    // Lettuce's default must not hide the timeout in a configFile.
    if (spring.getTimeout() != null
        || !client.getCommandTimeout().equals(RedisURI.DEFAULT_TIMEOUT_DURATION)) {
      putTimeout("commandTimeoutMillis", client.getCommandTimeout());
    }
    putTimeout("connectTimeoutMillis", spring.getConnectTimeout());
    String url = url();
    boolean addressedElsewhere = own.containsKey("configFile") || own.containsKey("keyResolver");
    putServers(addressedElsewhere && url.equals(DEFAULT_URL) ? null : url);
    pool.putAll(own);
    if (!own.containsKey("minIdle")) {
      pool.lowerMinIdleTo(binder.definition("maxTotal"));
      pool.lowerMinIdleTo(binder.definition("maxIdle"));
    }
    // Spring Boot's details for its properties have a class that is not public.
    if (!details.getClass().getPackageName().equals(DataRedisProperties.class.getPackageName())) {
      putServers(url);
    }
    if (url.startsWith("rediss") && !Objects.toString(pool.get("url"), "").startsWith("rediss")) {
      throw keys.refusal(PREFIX + ".url", SPRING + " asks for TLS, so it must begin with rediss");
    }
    checkTheRest();
    return pool.toProperties();
  }

  private void putServers(@Nullable String url) {
    pool.put("url", url);
    pool.replaceLogin(servers.login().username(), servers.login().password());
    pool.put("sentinelUsername", servers.sentinelLogin().username());
    pool.put("sentinelPassword", servers.sentinelLogin().password());
  }

  /** Lettuce takes zero for no limit. Cistern always has a limit, so it gets one of 24 days. */
  private void putTimeout(String setting, @Nullable Duration timeout) {
    if (timeout != null) {
      boolean none = timeout.isZero() || timeout.isNegative();
      pool.put(setting, Long.toString(none ? Integer.MAX_VALUE : timeout.toMillis()));
    }
  }

  private String url() {
    boolean tls =
        details.getSslBundle() != null
            || Objects.toString(spring.getUrl(), "").startsWith("rediss:");
    List<String> parameters = new ArrayList<>();
    String clientName = client.getClientName().orElse(null);
    if (clientName != null) {
      // Lettuce decodes a URL's query before it splits the query.
      if (clientName.contains("&") || clientName.contains(";")) {
        throw keys.refusal(SPRING + ".client-name", "it must have no & and no ;");
      }
      parameters.add("clientName=" + RedisServers.encode(clientName));
    }
    if (isFalse("ssl.verify-hostname") && tls) {
      parameters.add("verifyPeer=CA");
    }
    return servers.url(tls, parameters);
  }

  /**
   * Keys that are neither Spring Boot's nor a pool's are left alone: they are the application's.
   */
  private void checkTheRest() {
    if (isFalse("lettuce.cluster.refresh.dynamic-refresh-sources") && servers.isCluster()) {
      throw keys.refusal(
          SPRING + ".lettuce.cluster.refresh.dynamic-refresh-sources",
          "it asks all known nodes for the cluster's topology");
    }
    keys.skip(SPRING, DataRedisProperties.class);
    keys.skip(SPRING + ".sentinel", DataRedisProperties.Sentinel.class);
    keys.skip(SPRING + ".lettuce.read-from");
    // The pool follows a cluster within seconds, which is all that these two keys ask for.
    keys.skip(SPRING + ".lettuce.cluster.refresh.period");
    keys.skip(SPRING + ".lettuce.cluster.refresh.adaptive");
    keys.ignoreUnread(
        SPRING + ".lettuce", "Spring Boot has no such property. See the settings under " + PREFIX);
    keys.ignoreUnread(
        SPRING + ".jedis", "it configures Jedis. Set it under " + SPRING + ".lettuce");
    binder.ignoreMisplaced(SPRING, PREFIX);
  }

  private boolean isFalse(String key) {
    return Boolean.FALSE.equals(keys.value(SPRING + "." + key, Boolean.class));
  }
}
