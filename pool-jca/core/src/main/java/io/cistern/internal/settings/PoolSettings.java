package io.cistern.internal.settings;

import static io.cistern.internal.settings.Conversion.BLOCK_IF_TRUE;
import static io.cistern.internal.settings.Conversion.MILLIS_TO_SECONDS;
import static io.cistern.internal.settings.Conversion.SECONDS_TO_MILLIS;
import static io.cistern.internal.settings.Conversion.ZERO_IS_NEVER;

import io.cistern.internal.settings.Setting.Alias;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings that every kind of pool has. */
@Setting.Ignored({
  "abandonedUsageTracking",
  "allowPoolSuspension",
  "evictionPolicyClassName",
  "evictorShutdownTimeoutMillis",
  "fairness",
  "healthCheckRegistry",
  "jmxEnabled",
  "jmxName",
  "jmxNameBase",
  "jmxNamePrefix",
  "lifo",
  "logExpiredConnections",
  "metricRegistry",
  "metricsTrackerFactory",
  "registerConnectionMBean",
  "registerMbeans",
  "scheduledExecutor",
  "threadFactory"
})
public interface PoolSettings {
  /** What stands for the tenant in {@code url} and {@code username}. */
  String KEY_PLACEHOLDER = "{key}";

  @Setting(fallback = "cistern", doc = "The name in MBeans, logs and errors.")
  String poolName();

  @Setting(doc = "A UTF-8 properties file of further settings. Those set directly win.")
  @Nullable String configFile();

  @Setting(aliases = @Alias("jdbcUrl"), doc = "Where to connect. `{key}` stands for the tenant.")
  @Nullable String url();

  @Setting(aliases = @Alias("user"), doc = "The user to log in as. `{key}` stands for the tenant.")
  @Nullable String username();

  @Setting(secret = true, doc = "The password.")
  @Nullable String password();

  @Setting(doc = "A file that holds the user name, read at each connect.")
  @Nullable String usernameFile();

  @Setting(doc = "A file that holds the password, read at each connect.")
  @Nullable String passwordFile();

  @Setting(doc = "A class that implements `io.cistern.CredentialsProvider`, asked at each connect.")
  @Nullable String credentialsProvider();

  @Setting(
      doc =
          "A class that implements `io.cistern.KeyResolver`, which gives each tenant's URL and login.")
  @Nullable String keyResolver();

  @Setting(
      doc =
          "Jars, or folders of them, that hold the `credentialsProvider` and `keyResolver` classes, if Cistern cannot see those otherwise.")
  @Nullable String extensionPath();

  @Setting(
      fallback = "10",
      live = true,
      aliases = {@Alias("maxActive"), @Alias("maximumPoolSize")},
      doc = "The cap on connections over all keys. Negative for none.")
  int maxTotal();

  @Setting(fallback = "0", min = 0, doc = "Connections to open at the start, in the background.")
  int initialSize();

  @Setting(
      fallback = "0",
      min = 0,
      live = true,
      aliases = @Alias("minimumIdle"),
      doc =
          "Idle connections to keep ready, as far as the cap allows. For tenants, see `minIdlePerKey`.")
  int minIdle();

  @Setting(
      fallback = "-1",
      live = true,
      doc = "The most idle connections over all keys. Negative for no limit.")
  int maxIdle();

  @Setting(
      fallback = "-1",
      live = true,
      doc = "The cap on one key's connections. Negative for none but `maxTotal`.")
  int maxTotalPerKey();

  @Setting(
      fallback = "0",
      min = 0,
      live = true,
      doc = "Idle connections to keep ready for each live key, from spare capacity.")
  int minIdlePerKey();

  @Setting(
      fallback = "-1",
      live = true,
      doc = "The most idle connections of one key. Negative for no limit.")
  int maxIdlePerKey();

  @Setting(
      fallback = "10000",
      min = 1,
      live = true,
      doc = "The most live keys. A further one is refused.")
  int maxKeys();

  @Setting(fallback = "128", min = 1, doc = "The most characters in a key.")
  int maxKeyLength();

  @Setting(
      fallback = "600000",
      live = true,
      doc = "A key that is unused for this long retires. Negative for never.")
  long keyIdleTimeMillis();

  @Setting(
      fallback = "30000",
      live = true,
      aliases = {
        @Alias(value = "maxWait", as = ZERO_IS_NEVER),
        @Alias(value = "connectionTimeout", as = ZERO_IS_NEVER)
      },
      doc =
          "The longest that a borrow may take, connecting and validating included. Zero is the same as `whenExhaustedAction=FAIL`; negative waits forever.")
  long maxWaitMillis();

  @Setting(
      fallback = "-1",
      live = true,
      doc =
          "The most threads that may wait for a connection that is in use, or for a key that fails or hangs. A further borrower is refused at once. Up to `maxTotal` more may wait while an idle connection is validated or a new one is opened for them. Zero is the same as `whenExhaustedAction=FAIL`; negative for no limit.")
  int maxWaiters();

  @Setting(
      fallback = "BLOCK",
      live = true,
      aliases = @Alias(value = "blockWhenExhausted", as = BLOCK_IF_TRUE),
      doc =
          "At the cap: `BLOCK` waits, `FAIL` refuses at once, `GROW` opens more and closes them afterwards.")
  WhenExhausted whenExhaustedAction();

  @Setting(
      fallback = "10000",
      min = 1,
      live = true,
      doc =
          "How long an attempt to connect keeps its place under the cap. It then counts as failed, but its connection is still used if it comes and is needed.")
  long connectTimeoutMillis();

  @Setting(
      fallback = "5",
      live = true,
      aliases = @Alias(value = "validationTimeout", as = MILLIS_TO_SECONDS),
      doc =
          "Seconds that validating, resetting or closing a connection may take. Zero or negative for `connectTimeoutMillis`.")
  int validationQueryTimeout();

  @Setting(
      fallback = "500",
      min = 0,
      aliases = @Alias("validationInterval"),
      doc = "A connection that has been idle for longer is validated before it is lent.")
  long validateAfterIdleMillis();

  @Setting(
      fallback = "false",
      aliases = @Alias("testOnConnect"),
      doc = "Validates each new connection.")
  boolean testOnCreate();

  @Setting(fallback = "false", doc = "Validates before every borrow, however short the idle time.")
  boolean testOnBorrow();

  @Setting(fallback = "false", doc = "Validates after every return, in the background.")
  boolean testOnReturn();

  @Setting(
      fallback = "false",
      live = true,
      doc = "Validates idle connections at each eviction run.")
  boolean testWhileIdle();

  @Setting(
      fallback = "-1",
      live = true,
      doc = "The most connections that `testWhileIdle` validates in a run. -n means one in n.")
  int numTestsPerEvictionRun();

  @Setting(
      fallback = "120000",
      live = true,
      aliases = @Alias("keepaliveTime"),
      doc =
          "An idle connection is validated this often, so that no firewall drops it. Zero or negative for never.")
  long keepaliveMillis();

  @Setting(
      fallback = "30000",
      live = true,
      doc = "The time between eviction runs. Zero or negative for none but `evict()`.")
  long timeBetweenEvictionRunsMillis();

  @Setting(
      fallback = "-1",
      live = true,
      doc =
          "Eviction closes a connection that has been idle for this long, even below the minimum. Zero or negative for never.")
  long minEvictableIdleTimeMillis();

  @Setting(
      fallback = "300000",
      live = true,
      aliases = @Alias("idleTimeout"),
      doc =
          "Eviction closes a connection that has been idle for this long, down to the minimum. Zero or negative for never.")
  long softMinEvictableIdleTimeMillis();

  @Setting(
      fallback = "1800000",
      live = true,
      aliases = {@Alias("maxLifetime"), @Alias("maxAge")},
      doc =
          "A connection is replaced at a random age between 90% and 100% of this, never while borrowed. Zero or negative for never.")
  long maxConnLifetimeMillis();

  @Setting(
      fallback = "300000",
      live = true,
      aliases = {
        @Alias("leakDetectionThreshold"),
        @Alias(value = "suspectTimeout", as = SECONDS_TO_MILLIS)
      },
      doc =
          "A connection that is held for this long is reported, with its holder. Zero or negative for never.")
  long leakThresholdMillis();

  @Setting(
      fallback = "false",
      doc = "Records the stack of each borrow for leak reports. It costs microseconds per borrow.")
  boolean logAbandoned();

  @Setting(
      fallback = "false",
      live = true,
      aliases = @Alias("removeAbandoned"),
      doc = "Reclaims abandoned connections when borrowers wait.")
  boolean removeAbandonedOnBorrow();

  @Setting(
      fallback = "false",
      live = true,
      doc = "Reclaims abandoned connections whether or not anybody waits.")
  boolean removeAbandonedOnMaintenance();

  @Setting(
      fallback = "300",
      live = true,
      doc =
          "Seconds without a statement after which a borrowed connection counts as abandoned, unless it is in a JTA transaction. Zero or negative for never.")
  int removeAbandonedTimeout();

  @Setting(
      fallback = "5000",
      min = 0,
      live = true,
      doc = "How long shutdown waits for borrowed connections before it closes them.")
  long shutdownWaitMillis();

  /** Whether the pool cannot connect without a tenant. */
  default boolean needsKey() {
    return keyResolver() != null
        || Stream.of(url(), username())
            .anyMatch(text -> text != null && text.contains(KEY_PLACEHOLDER));
  }

  /** Whether the settings say where to connect. */
  default boolean hasAddress() {
    return url() != null || keyResolver() != null;
  }

  /** Texts that may hold a secret among other things, by name. */
  default Map<String, String> driverProperties() {
    return Map.of();
  }

  /**
   * Checks the settings against each other.
   *
   * @throws IllegalArgumentException if they contradict each other
   */
  default void check() {
    if (!hasAddress()) {
      throw new IllegalArgumentException("url is required");
    }
    if (maxTotal() == 0 || maxTotalPerKey() == 0) {
      throw new IllegalArgumentException(
          (maxTotal() == 0 ? "maxTotal" : "maxTotalPerKey")
              + " is 0, so nothing could be borrowed");
    }
    notAbove("initialSize", initialSize(), "maxTotal", maxTotal());
    notAbove("minIdle", minIdle(), "maxTotal", maxTotal());
    notAbove("minIdle", minIdle(), "maxIdle", maxIdle());
    notAbove("maxTotalPerKey", maxTotalPerKey(), "maxTotal", maxTotal());
    notAbove("minIdlePerKey", minIdlePerKey(), "maxTotal", maxTotal());
    notAbove("minIdlePerKey", minIdlePerKey(), "maxTotalPerKey", maxTotalPerKey());
    notAbove("minIdlePerKey", minIdlePerKey(), "maxIdlePerKey", maxIdlePerKey());
    notBoth("password", password(), "passwordFile", passwordFile());
    notBoth("username", username(), "usernameFile", usernameFile());
  }

  private static void notAbove(String name, int value, String limitName, int limit) {
    if (limit >= 0 && value > limit) {
      throw new IllegalArgumentException(
          name + " (" + value + ") is above " + limitName + " (" + limit + ")");
    }
  }

  private static void notBoth(
      String name, @Nullable String value, String otherName, @Nullable String other) {
    if (value != null && other != null) {
      throw new IllegalArgumentException(name + " and " + otherName + " are both set; keep one");
    }
  }
}
