package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * All that a pool knows of a database: how its SQL reads, what its errors mean, what its driver
 * needs, and how a session is reset. To add a database, extend this class and list the subclass in
 * {@link Dialects}.
 *
 * <p>This class itself is the dialect of an unknown database. It has no reset, so a connection
 * whose session may have changed is replaced. Dialects are immutable.
 */
public class Dialect {
  /** An unknown database may be a relative of any known one, so all their words count. */
  private static final Map<Token, String> ANY_DATABASES_WORDS =
      Map.of(
          Token.SET_CONFIG, "set_config",
          Token.TEMPORARY_SCHEMA, "pg_temp",
          Token.SETTINGS_VIEW, "pg_settings",
          Token.STATEFUL_CALL,
              "pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared get_lock"
                  + " sp_set_session_context sp_getapplock sp_setapprole sp_executesql dbms_session dbms_application_info dbms_lock",
          Token.LASTING_CALL, "setseed dblink_connect dblink_connect_u");

  private static final Syntax UNKNOWN_SYNTAX =
      new Syntax(
          ANY_DATABASES_WORDS,
          Rule.UNKNOWN_GRAMMAR,
          Rule.BACKTICK_NAMES,
          Rule.DOLLAR_QUOTES,
          Rule.TAGGED_DOLLAR_QUOTES,
          Rule.HASH_NAMES);

  private final List<String> names;

  /**
   * Makes a dialect.
   *
   * @param names in lower case, the subprotocols of its URLs and the beginnings of its product
   *     names
   */
  Dialect(String... names) {
    this.names = List.of(names);
  }

  final List<String> names() {
    return names;
  }

  public Syntax syntax() {
    return UNKNOWN_SYNTAX;
  }

  // The driver.

  /**
   * The driver's class, for class loaders that show a driver's classes and not its service file.
   */
  public @Nullable String driverClassName(String url) {
    return null;
  }

  /** The class to name for two-phase commit. */
  public @Nullable String xaDataSourceClassName() {
    return null;
  }

  /** Adds what the pool needs of the driver, unless the user has said otherwise. */
  public void addDefaults(DriverOptions options) {}

  /** Prepares to steer a new connection, which is in autocommit mode. */
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) throws SQLException {
    return new SessionCommands(fresh);
  }

  /** Returns null if Cistern cannot read this database's routines, triggers and views. */
  public @Nullable StoredCodeReader storedCodeReader() {
    return null;
  }

  /** Returns null if this database cannot keep the count of {@code sharedMaxTotal}. */
  public MemberRegistry.@Nullable Factory memberRegistry() {
    return null;
  }

  /** Whether the driver's {@code beginRequest} and {@code endRequest} are to be called. */
  public boolean marksRequests() {
    return true;
  }

  /** Whether the driver keeps plans of its own, which a changed table can outdate. */
  public boolean keepsPlans() {
    return false;
  }

  /** Whether the schema is only the first of a list, which {@code setSchema(null)} restores. */
  public boolean hasSearchPath() {
    return false;
  }

  /** Whether one statement's query timeout stays with the session. */
  public boolean keepsQueryTimeout() {
    return false;
  }

  /** Whether large objects go on using the connection that they came from. */
  public boolean locatorsUseConnection() {
    return false;
  }

  /**
   * Whether {@code isBeforeFirst} tells, at no cost, that a write with RETURNING has changed rows.
   */
  public boolean showsEmptyResults() {
    return false;
  }

  /** Whether {@code getUpdateCount} gives the same answer again, which JDBC does not promise. */
  public boolean repeatsUpdateCount() {
    return false;
  }

  /** The SQL state with which the driver refuses a call on a closed statement. */
  public String closedStatementState() {
    return "HY010";
  }

  /** Returns what a new connection's driver reveals of its socket. */
  public DriverSocket socketOf(Connection fresh, DriverOptions options) throws SQLException {
    return DriverSocket.UNKNOWN;
  }

  /**
   * Returns the queries for one connection, or null if {@code hosts} cannot follow this database.
   */
  public @Nullable Replication newReplication() {
    return null;
  }

  // Errors.

  /** Whether the error says that the connection is dead, beyond the states that all drivers use. */
  boolean isFatal(String state, int code) {
    return false;
  }

  /**
   * Whether a connect failed on its login, its database or its set-up, so that retrying is futile.
   */
  public boolean isRefusal(SQLException failure) {
    String state = SqlErrors.stateOf(failure);
    return state.startsWith("28") || state.startsWith("42") || state.equals("3D000");
  }

  /** Whether a connect failed because the server has no room for another connection. */
  public boolean isServerFull(SQLException failure) {
    return false;
  }

  /** Whether the failure says that the server takes no writes. */
  public boolean isReadOnlyServer(SQLException failure) {
    return false;
  }

  public boolean isStalePlan(SQLException failure) {
    return false;
  }

  public boolean isUnknownRoutine(SQLException failure) {
    return false;
  }

  /** Whether a commit that failed so may have been stored, though the connection still answers. */
  public boolean leavesOutcomeUnknown(SQLException failure) {
    return SqlErrors.stateOf(failure).equals("40003");
  }

  // Two-phase commit.

  /**
   * Whether the driver stays in autocommit mode inside a branch, and refuses large objects then.
   */
  public boolean keepsAutoCommitInBranches() {
    return false;
  }

  /** Whether a read-only connection's branch votes read-only and yet stays prepared. */
  public boolean leavesReadOnlyBranchesPrepared() {
    return false;
  }

  /** Returns the resource through which the pool drives the driver's. */
  public XAResource resourceOver(XAResource driver) {
    return driver;
  }

  /** Whether recovery's commit or rollback failed only because the branch had written nothing. */
  public boolean meansBranchOnlyRead(SQLException failure) {
    return false;
  }
}
