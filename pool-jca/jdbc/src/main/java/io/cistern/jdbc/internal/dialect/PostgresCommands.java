package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.dialect.RoundTrips.Call;
import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Resets a PostgreSQL session, and reads the state of its transaction from the driver. */
final class PostgresCommands extends SessionCommands {
  /**
   * All that DISCARD ALL does, but for dropping the prepared statements. RESET ALL stands in a
   * block because the driver prepares everything again when it sees that command.
   */
  private static final String RESET_ROUTINE_STATE =
      "SET SESSION AUTHORIZATION DEFAULT; DO 'BEGIN RESET ALL; END'; CLOSE ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES;"
          + " SELECT pg_catalog.pg_advisory_unlock_all(), EXISTS (SELECT FROM pg_catalog.pg_prepared_statements WHERE from_sql)";

  /**
   * The reported settings that may have been made after the server's login, by the driver or by
   * PgBouncer, and that a reset then loses.
   */
  private static final List<String> LOGIN_SETTINGS =
      List.of(
          "application_name",
          "TimeZone",
          "DateStyle",
          "IntervalStyle",
          "standard_conforming_strings",
          "search_path");

  private static final String DRIVER_OPTIONS =
      "DefaultFetchSize PrepareThreshold Autosave AdaptiveFetch QueryTimeout ForceBinary";

  private static final RoundTrips ROUND_TRIPS =
      new RoundTrips(EnumSet.of(Call.SET_ISOLATION, Call.GET_ISOLATION, Call.SET_SCHEMA), Set.of());

  private static final String APPLICATION_NAME = "ApplicationName";

  /** Null if the driver is not pgjdbc. */
  private final @Nullable DriverObject driver;

  private final @Nullable PostgresArrays arrays;
  private final Map<String, String> atLogin;
  private final int version;
  private final boolean readOnlyAtLogin;

  /** The statements that set again what a reset has been seen to lose. */
  private String restoreSettings;

  private final DriverProperties driverOptions;
  private @Nullable Map<Object, Object> dataTypes;

  /**
   * Null until {@link #traffic} is first called, which only a connection that is unwrapped needs.
   */
  private @Nullable ReceivedBytes received;

  PostgresCommands(Connection fresh) throws SQLException {
    super(fresh);
    driver = DriverObject.unwrap(fresh, "org.postgresql.core.BaseConnection");
    driverOptions = new DriverProperties(driver, DRIVER_OPTIONS);
    arrays = driver == null ? null : new PostgresArrays(driver);
    version = fresh.getMetaData().getDatabaseMajorVersion();
    atLogin = reportedSettings();
    // Before version 12 the driver has to ask for exact floating-point numbers.
    restoreSettings = version < 12 ? "; SET extra_float_digits = 3" : "";
    readOnlyAtLogin =
        atLogin.containsKey("in_hot_standby")
            ? "on".equals(atLogin.get("in_hot_standby"))
                || "on".equals(atLogin.get("default_transaction_read_only"))
            : asksReadOnly(fresh);
  }

  @Override
  public @Nullable Object sessionId() throws SQLException {
    return driver == null ? null : driver.call("getBackendPID");
  }

  private static boolean asksReadOnly(Connection fresh) throws SQLException {
    try {
      return Sql.value(fresh, "SHOW transaction_read_only").equals("on");
    } catch (SQLException e) {
      if (fresh.isClosed()) {
        throw e;
      }
      return false; // The server only speaks PostgreSQL's protocol.
    }
  }

  @Override
  public boolean canReset() {
    return true;
  }

  @Override
  public void reset() throws SQLException {
    Sql.execute(connection, "DISCARD ALL");
    if (!restoreSettings.isEmpty()) {
      Sql.execute(connection, restoreSettings.substring(1));
    }
    finishReset();
  }

  @Override
  public boolean resetRoutineState(StoredCode code, boolean hasInitSql) throws SQLException {
    boolean hasPreparedBySql = true;
    try (Statement statement = connection.createStatement()) {
      boolean hasRows = statement.execute(RESET_ROUTINE_STATE + restoreSettings);
      while (!hasRows && statement.getUpdateCount() >= 0) {
        hasRows = statement.getMoreResults();
      }
      ResultSet rows = statement.getResultSet();
      hasPreparedBySql = rows == null || !rows.next() || rows.getBoolean(2);
    } catch (SQLException e) {
      if (connection.isClosed()) {
        throw e;
      }
      // The user may not be allowed to run a block, and the full reset needs none.
    }
    if (!hasPreparedBySql) {
      finishReset();
    }
    return !hasPreparedBySql;
  }

  private void finishReset() throws SQLException {
    Map<String, String> now = reportedSettings();
    String lost =
        LOGIN_SETTINGS.stream()
            .filter(
                name ->
                    atLogin.containsKey(name) && !Objects.equals(atLogin.get(name), now.get(name)))
            .map(
                name ->
                    "; SELECT pg_catalog.set_config('"
                        + name
                        + "', "
                        + literal(atLogin.getOrDefault(name, ""))
                        + ", false)")
            .collect(Collectors.joining());
    if (!lost.isEmpty()) {
      Sql.execute(connection, lost.substring(1));
      restoreSettings += restoreSettings.contains(lost) ? "" : lost;
    }
    if (driver != null) {
      // Fetching the notifications that have arrived makes the driver forget them.
      driver.part("getQueryExecutor").call("getNotifications");
    }
  }

  @SuppressWarnings("unchecked")
  private Map<String, String> reportedSettings() throws SQLException {
    if (driver != null) {
      return new HashMap<>((Map<String, String>) driver.get("getParameterStatuses"));
    }
    return Map.of(
        "application_name", Objects.toString(connection.getClientInfo(APPLICATION_NAME), ""));
  }

  /** An escape string reads the same whatever the session's settings are. */
  private static String literal(String value) {
    return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  @Override
  public void rememberDriverOptions() throws SQLException {
    driverOptions.remember();
    if (driver != null && dataTypes == null) {
      Map<Object, Object> registered = registeredDataTypes();
      dataTypes = registered == null ? null : new HashMap<>(registered);
    }
  }

  @Override
  public void restoreDriverOptions() throws SQLException {
    if (driver == null) {
      return;
    }
    driverOptions.restore();
    Map<Object, Object> registered = registeredDataTypes();
    if (registered != null && dataTypes != null) {
      registered.clear();
      registered.putAll(dataTypes);
    }
  }

  /** What {@code addDataType} adds to. The driver has no call that takes a type away again. */
  @SuppressWarnings("unchecked")
  private @Nullable Map<Object, Object> registeredDataTypes() throws SQLException {
    return (Map<Object, Object>)
        requireNonNull(driver).part("getTypeInfo").field("pgNameToPgObject");
  }

  /** The driver sees this command, and prepares its statements again. */
  @Override
  public void forgetPlans() throws SQLException {
    Sql.execute(connection, "DEALLOCATE ALL");
  }

  @Override
  public void clearGeneratedIds() throws SQLException {
    // The borrower may still want to choose the isolation level, which an open transaction forbids.
    boolean wouldBegin = knowsOfNoTransaction() && !connection.getAutoCommit();
    Sql.execute(connection, wouldBegin ? "DISCARD SEQUENCES; COMMIT" : "DISCARD SEQUENCES");
  }

  @Override
  public boolean wasReadOnlyAtLogin() {
    return readOnlyAtLogin;
  }

  @Override
  public boolean confine(Array array, ResultGuard guard) throws SQLException {
    return arrays != null && arrays.confine(array, guard);
  }

  @Override
  public @Nullable RoundTrips roundTrips() {
    return driver == null ? null : ROUND_TRIPS;
  }

  @Override
  public boolean hasBegunUnseen() throws SQLException {
    return mayBeInTransaction();
  }

  @Override
  public boolean enforcesReadOnly() throws SQLException {
    return asksReadOnly(connection);
  }

  /** The driver begins a branch without its read-only mode. */
  @Override
  public void startedReadOnlyBranch() throws SQLException {
    if (driver != null && Boolean.TRUE.equals(driver.call("hintReadOnly"))) {
      Sql.execute(connection, "SET TRANSACTION READ ONLY");
    }
  }

  @Override
  public String searchPath() throws SQLException {
    return Sql.value(connection, "SHOW search_path");
  }

  @Override
  public void setSearchPath(String path) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement("SELECT pg_catalog.set_config('search_path', ?, false)")) {
      statement.setString(1, path);
      statement.execute();
    }
  }

  /** The driver's XA wrapper refuses savepoints, which the server allows in a branch. */
  @Override
  public Connection forSavepointsInBranch() throws SQLException {
    return connection.unwrap(Connection.class);
  }

  @Override
  public boolean knowsOfNoTransaction() throws SQLException {
    return driver != null && !mayBeInTransaction();
  }

  @Override
  public long traffic() throws SQLException {
    if (received == null && driver != null) {
      received = ReceivedBytes.of(driver);
    }
    return received == null ? -1 : received.count();
  }

  @Override
  public boolean mayBeInTransaction() throws SQLException {
    return driver == null ? super.mayBeInTransaction() : !isInState("IDLE");
  }

  @Override
  public boolean isTransactionAborted() throws SQLException {
    if (driver != null) {
      return isInState("FAILED");
    }
    try {
      Sql.execute(connection, "SELECT 1");
      return false;
    } catch (SQLException e) {
      if ("25P02".equals(e.getSQLState())) {
        return true;
      }
      throw e;
    }
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // An equal failure of a later transaction must not match.
  public boolean isAbortedBy(SQLException failure) throws SQLException {
    Object cause =
        driver == null ? null : driver.part("getQueryExecutor").field("transactionFailCause");
    // A batch's failure wraps the server's.
    return cause != null && (cause == failure || cause == failure.getCause());
  }

  /** A failure never ends the transaction here, unless the failure was the commit's. */
  @Override
  public TransactionState transactionAfter(SQLException failure, boolean wrote)
      throws SQLException {
    return isTransactionAborted() ? TransactionState.ABORTED : TransactionState.OPEN;
  }

  private boolean isInState(String state) throws SQLException {
    return requireNonNull(driver).get("getTransactionState").toString().equals(state);
  }
}
