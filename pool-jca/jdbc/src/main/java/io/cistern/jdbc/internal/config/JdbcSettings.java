package io.cistern.jdbc.internal.config;

import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.Setting;
import io.cistern.internal.settings.Setting.Alias;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The settings of a JDBC pool. */
@Setting.Ignored({
  "abandonWhenPercentageFull",
  "accessToUnderlyingConnectionAllowed",
  "alternateUsernameAllowed",
  "autoCommitOnReturn",
  "cacheState",
  "commitOnReturn",
  "connectionFactoryClassName",
  "enableAutoCommitOnReturn",
  "fairQueue",
  "fastFailValidation",
  "ignoreExceptionOnPreLoad",
  "isolateInternalQueries",
  "jdbcInterceptors",
  "logValidationErrors",
  "object_name",
  "propagateInterruptState",
  "rollbackOnReturn",
  "useDisposableConnectionFacade",
  "useEquals",
  "useLock",
  "useStatementFacade",
  "validatorClassName"
})
@Setting.RewrittenBy(TomcatJdbcSettings.class)
public interface JdbcSettings extends PoolSettings {
  /** What stands for an entry of {@code hosts} in {@code url}. */
  String HOST_PLACEHOLDER = "{host}";

  /** The members of a shared cap publish their numbers in 16 bits. */
  int LARGEST_SHARED_MAX_TOTAL = 65_535;

  @Override
  @Setting(fallback = "jdbc", doc = "The name in MBeans, logs and errors.")
  String poolName();

  @Setting(
      fallback = "true",
      doc = "In a server, whether connections join the current JTA transaction.")
  boolean jta();

  @Setting(
      doc =
          "The tenants, separated by commas, that a server's crash recovery searches, beside those of the `keyResolver`.")
  @Nullable String knownKeys();

  @Setting(
      doc =
          "A primary and its standbys, as `a:5432,b:5432`. Connections go to the writable one, which stands for `{host}` in `url`.")
  @Nullable String hosts();

  @Setting(
      fallback = "false",
      doc = "Sends read-only work to a replica among `hosts` that has all of its key's writes.")
  boolean readFromReplicas();

  @Setting(
      fallback = "2000",
      min = 0,
      doc = "A replica that is further behind the primary than this gets no new reads.")
  long maxReplicaLagMillis();

  @Setting(
      fallback = "20000",
      doc =
          "A call that waits for its server ends when the server has answered no login for this long. Zero or negative for never.")
  long silentServerMillis();

  @Setting(
      min = 3,
      doc =
          "One cap on the sessions of every JVM that has this `poolName` on this database, on PostgreSQL, MariaDB and MySQL.")
  @Nullable Integer sharedMaxTotal();

  @Setting(doc = "The driver's class, if it is not found from the URL.")
  @Nullable String driverClassName();

  @Setting(
      aliases = @Alias("xaDataSourceClassName"),
      doc =
          "A `DataSource` or `XADataSource` class to connect through. An `XADataSource` allows two-phase commit. With it, `url` is optional.")
  @Nullable String dataSourceClassName();

  @Setting(
      doc = "The driver's jars, or folders of them, separated by commas or as in a class path.")
  @Nullable String driverPath();

  @Setting(
      prefix = "dataSource.",
      doc =
          "Properties for the driver or the data source class, as `name=value;name=value` or one by one as `dataSource.name`.")
  Map<String, String> connectionProperties();

  @Setting(
      fallback = "true",
      aliases = @Alias("autoCommit"),
      doc = "The autocommit mode that each borrower finds.")
  boolean defaultAutoCommit();

  @Setting(aliases = @Alias("readOnly"), doc = "The read-only mode that each borrower finds.")
  @Nullable Boolean defaultReadOnly();

  @Setting(
      fallback = "DRIVER_DEFAULT",
      aliases = @Alias("transactionIsolation"),
      doc =
          "The isolation level that each borrower finds, such as `READ_COMMITTED`, by name or number.")
  Isolation defaultTransactionIsolation();

  @Setting(aliases = @Alias("catalog"), doc = "The catalog that each borrower finds.")
  @Nullable String defaultCatalog();

  @Setting(aliases = @Alias("schema"), doc = "The schema that each borrower finds.")
  @Nullable String defaultSchema();

  @Setting(min = 0, doc = "The query timeout of each new statement, in seconds.")
  @Nullable Integer defaultQueryTimeout();

  @Setting(
      aliases = {@Alias("initConnectionSqls"), @Alias("connectionInitSql"), @Alias("initSQL")},
      doc =
          "Statements, separated by semicolons, that run on each new connection and after each session reset. A compound statement, such as `BEGIN … END`, is sent whole.")
  @Nullable String connectionInitSqls();

  @Setting(
      aliases = @Alias("connectionTestQuery"),
      doc = "Validates with this query, and not with `Connection.isValid`.")
  @Nullable String validationQuery();

  @Setting(
      fallback = "AUTO",
      doc =
          "`AUTO` resets a session after SQL that may have changed it, `ALWAYS` after any use, and `NEVER` restores only what JDBC's setters changed.")
  SessionReset sessionReset();

  @Setting(
      fallback = "false",
      doc =
          "Lets a waiting borrower have the connection of a handle that is at rest. That handle borrows again at its next statement.")
  boolean multiplexing();

  @Setting(fallback = "false", doc = "Keeps each connection's prepared statements for reuse.")
  boolean poolPreparedStatements();

  @Setting(
      fallback = "100",
      doc = "The most statements in one connection's cache. Zero or negative for 1,000.")
  int maxOpenPreparedStatements();

  @Setting(fallback = "false", doc = "Empties the statement cache at each return.")
  boolean clearStatementPoolOnReturn();

  @Setting(doc = "Further SQL states, separated by commas, that mean that the connection is dead.")
  @Nullable String disconnectionSqlCodes();

  @Setting(doc = "SQL states, separated by commas, that never mean that the connection is dead.")
  @Nullable String disconnectionIgnoreSqlCodes();

  @Setting(
      fallback = "-1",
      doc =
          "If positive, a pool without a server or tenants fails to start unless it connects within this many milliseconds, or `connectTimeoutMillis` if that is longer.")
  long initializationFailTimeout();

  @Override
  default boolean hasAddress() {
    return PoolSettings.super.hasAddress()
        || (dataSourceClassName() != null && !connectionProperties().isEmpty());
  }

  @Override
  default Map<String, String> driverProperties() {
    return connectionProperties();
  }

  @Override
  default void check() {
    PoolSettings.super.check();
    HostList.check(this);
    Integer shared = sharedMaxTotal();
    if (shared != null && shared > LARGEST_SHARED_MAX_TOTAL) {
      throw new IllegalArgumentException("sharedMaxTotal is at most " + LARGEST_SHARED_MAX_TOTAL);
    } else if (shared != null && needsKey()) {
      throw new IllegalArgumentException(
          "sharedMaxTotal needs one database and login to keep the count in, so it cannot go with {key} or keyResolver");
    }
    Set<String> both = new TreeSet<>(states(disconnectionSqlCodes()));
    both.retainAll(states(disconnectionIgnoreSqlCodes()));
    if (!both.isEmpty()) {
      throw new IllegalArgumentException(
          both + " is in both disconnectionSqlCodes and disconnectionIgnoreSqlCodes");
    }
    if (connectionProperties().values().stream()
        .anyMatch(value -> value.contains(KEY_PLACEHOLDER))) {
      throw new IllegalArgumentException(
          "{key} stands only in url and username, not in connectionProperties");
    }
  }

  /** Reads a list of SQL states. */
  static Set<String> states(@Nullable String list) {
    return Arrays.stream(Objects.toString(list, "").toUpperCase(Locale.ROOT).split("[,\\s]+", -1))
        .filter(state -> !state.isEmpty())
        .collect(Collectors.toUnmodifiableSet());
  }
}
