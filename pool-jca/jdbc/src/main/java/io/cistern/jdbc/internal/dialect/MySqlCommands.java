package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.dialect.RoundTrips.Call;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.SqlClassifier;
import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Steers a MariaDB or MySQL session, and reads the state of its transaction from the driver. */
final class MySqlCommands extends SessionCommands {
  /** The bit of the status, which comes with each reply, that says that a transaction is open. */
  private static final int IN_TRANSACTION = 1;

  private static final int DEADLOCK = 1213;

  private static final RoundTrips OF_MYSQLS_DRIVER =
      new RoundTrips(EnumSet.complementOf(EnumSet.of(Call.SET_SCHEMA)), Set.of());

  private static final RoundTrips OF_MARIADBS_DRIVER =
      new RoundTrips(
          Set.of(),
          EnumSet.of(
              Call.SET_AUTO_COMMIT, Call.SET_READ_ONLY, Call.SET_ISOLATION, Call.SET_CATALOG));

  /** The driver's connection, or null if the driver is neither MariaDB's nor MySQL's. */
  private final @Nullable DriverObject driver;

  private final boolean mySqlsDriver;
  private final boolean severalSessions;
  private final boolean severalHosts;
  private final boolean readOnlyAtLogin;
  private final boolean loginSetsVariables;
  private final boolean temporaryTablesOfLogin;
  private final @Nullable MySqlReset reset;
  private @Nullable Object driverOptions;

  MySqlCommands(Connection fresh, DriverOptions options) throws SQLException {
    super(fresh);
    DriverObject mySql = DriverObject.unwrap(fresh, "com.mysql.cj.jdbc.JdbcConnection");
    mySqlsDriver = mySql != null;
    driver = mySql != null ? mySql : DriverObject.unwrap(fresh, "org.mariadb.jdbc.Connection");
    severalHosts = MySqlDialect.namesSeveralHosts(options);
    severalSessions =
        options.urlMatches(
            "jdbc:(.*:)?((mariadb|mysql(\\+srv)?):replication|mysql(\\+srv)?:loadbalance):.*");
    loginSetsVariables = options.mentions("sessionVariables") || options.mentions("initSql");
    // A server that only speaks MySQL's protocol may lack some of these.
    Map<String, String> server =
        Sql.pairs(
            fresh,
            "SHOW VARIABLES WHERE variable_name IN ('version', 'read_only', 'init_connect')");
    readOnlyAtLogin = !server.getOrDefault("read_only", "OFF").matches("0|OFF");
    boolean onMariaDb = server.getOrDefault("version", "").contains("MariaDB");
    // The list cuts a long value short.
    String initConnect =
        server.getOrDefault("init_connect", "").isEmpty()
            ? ""
            : Sql.value(fresh, "SELECT @@init_connect");
    temporaryTablesOfLogin =
        (SqlClassifier.classify(initConnect, MySqlDialect.SYNTAX)
                & (Effect.TEMPORARY | Effect.PROCEDURE))
            != 0;
    // A driver's reset reaches only the session that is in use.
    reset =
        driver == null || severalSessions
            ? null
            : MySqlReset.prepare(fresh, driver, onMariaDb, initConnect);
  }

  @Override
  public @Nullable Object sessionId() throws SQLException {
    String getter = mySqlsDriver ? "getId" : "getThreadId";
    return driver != null && !severalSessions && driver.has(getter) ? driver.call(getter) : null;
  }

  @Override
  public boolean canReset() {
    return reset != null;
  }

  @Override
  public void reset() throws SQLException {
    requireNonNull(reset).run();
  }

  @Override
  public boolean resetRoutineState(StoredCode code, boolean hasInitSql) throws SQLException {
    // The set-up may have given a value to one of the variables, and may not bear running twice.
    if (reset == null || hasInitSql || loginSetsVariables) {
      return false;
    }
    try {
      Sql.execute(
          connection,
          code.variables().stream()
              .map(name -> ", @" + name + " = NULL")
              .collect(
                  Collectors.joining(
                      "", "SET @cistern = RELEASE_ALL_LOCKS(), @cistern = NULL", "")));
      return true;
    } catch (SQLException e) {
      if (connection.isClosed()) {
        throw e;
      }
      return false; // MariaDB has the function since 10.5.
    }
  }

  @Override
  public void rememberDriverOptions() throws SQLException {
    if (driverOptions == null) {
      driverOptions = readDriverOptions();
    }
  }

  @Override
  public void restoreDriverOptions() throws SQLException {
    if (driverOptions != null && !driverOptions.equals(readDriverOptions())) {
      throw new SQLException("A borrower has changed the driver's options");
    }
  }

  /** Only MySQL's driver lets a caller change its options. The pool's own limits change one. */
  private @Nullable Object readDriverOptions() throws SQLException {
    if (driver == null || !mySqlsDriver) {
      return null;
    }
    Map<Object, Object> options =
        new HashMap<>((Properties) driver.part("getPropertySet").get("exposeAsProperties"));
    options.remove("socketTimeout");
    options.put("comment", String.valueOf(driver.call("getStatementComment")));
    return options;
  }

  @Override
  public void clearGeneratedIds() throws SQLException {
    Sql.execute(connection, "DO LAST_INSERT_ID(0)");
  }

  /** Only a statement that reads a table empties the list of warnings. */
  @Override
  public void clearDiagnostics() throws SQLException {
    Sql.execute(connection, "SELECT 1 FROM (SELECT 1) t LIMIT 0");
  }

  @Override
  public boolean hasSeveralSessions() {
    return severalSessions;
  }

  @Override
  public boolean canLiftTimeouts() {
    return !severalHosts;
  }

  @Override
  public boolean callsThroughVariables() {
    return mySqlsDriver || driver == null;
  }

  @Override
  public boolean hasTemporaryTablesOfLogin() {
    return temporaryTablesOfLogin;
  }

  @Override
  public boolean wasReadOnlyAtLogin() {
    return readOnlyAtLogin;
  }

  /** With several hosts, a setter may choose the host, or the driver may lose it in a failover. */
  @Override
  public @Nullable RoundTrips roundTrips() {
    return driver == null || severalSessions || severalHosts
        ? null
        : mySqlsDriver ? OF_MYSQLS_DRIVER : OF_MARIADBS_DRIVER;
  }

  @Override
  public boolean enforcesReadOnly() throws SQLException {
    return Sql.pairs(
            connection,
            "SHOW SESSION VARIABLES WHERE variable_name IN ('tx_read_only', 'transaction_read_only')")
        .containsValue("ON");
  }

  /** A table of an engine without transactions begins none, and yet keeps its metadata lock. */
  @Override
  public boolean skipsEnd() throws SQLException {
    return !mySqlsDriver && knowsOfNoTransaction();
  }

  /** After a commit by autocommit alone, MariaDB runs one more transaction in the old modes. */
  @Override
  public void forgetTransactionModes() throws SQLException {
    Sql.execute(connection, "ROLLBACK");
  }

  @Override
  public boolean knowsOfNoTransaction() throws SQLException {
    return driver != null && !mayBeInTransaction();
  }

  @Override
  public boolean mayBeInTransaction() throws SQLException {
    if (driver == null) {
      return super.mayBeInTransaction();
    }
    return mySqlsDriver
        ? (Boolean) driver.part("getSession").part("getServerSession").get("inTransactionOnServer")
        : ((Integer) driver.part("getContext").get("getServerStatus") & IN_TRANSACTION) != 0;
  }

  /** An error carries no status, so a statement that does nothing fetches one. */
  @Override
  public TransactionState transactionAfter(SQLException failure, boolean wrote)
      throws SQLException {
    if (!wrote || driver == null || failure.getErrorCode() == DEADLOCK) {
      return failure.getErrorCode() == DEADLOCK
          ? TransactionState.ROLLED_BACK
          : TransactionState.OPEN;
    }
    try {
      Sql.execute(connection, "DO 0");
    } catch (SQLException e) {
      if (SqlErrors.stateOf(e).startsWith("XA")) {
        return TransactionState.ROLLED_BACK;
      }
      throw e;
    }
    return mayBeInTransaction() ? TransactionState.OPEN : TransactionState.ROLLED_BACK;
  }

  @Override
  public TransactionMark markTransaction() throws SQLException {
    return new MySqlTransactionMark(connection);
  }
}
