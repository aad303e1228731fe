package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** PostgreSQL, through pgjdbc. */
final class PostgresDialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.of(
              Token.SET_CONFIG, "set_config",
              Token.TEMPORARY_SCHEMA, "pg_temp",
              Token.SETTINGS_VIEW, "pg_settings",
              Token.TRANSACTION_LOCK,
                  "pg_advisory_xact_lock pg_advisory_xact_lock_shared pg_try_advisory_xact_lock pg_try_advisory_xact_lock_shared pg_export_snapshot",
              Token.LOCKING_CALL,
                  "pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared",
              // All but the first run a query that they are given as text.
              Token.STATEFUL_CALL,
                  "set_limit query_to_xml query_to_xml_and_xmlschema ts_stat ts_rewrite",
              Token.LASTING_CALL,
                  "setseed dblink_connect dblink_connect_u pg_replication_origin_session_setup",
              Token.WRITING_CALL,
                  "pg_notify pg_logical_emit_message lo_creat lo_create lo_from_bytea lo_import lo_put lo_truncate lo_truncate64 lo_unlink lowrite",
              Token.NEXT_VALUE, "nextval setval",
              Token.LAST_VALUE, "currval lastval"),
          Rule.ESCAPE_STRINGS,
          Rule.DOLLAR_QUOTES,
          Rule.TAGGED_DOLLAR_QUOTES,
          Rule.NESTED_COMMENTS,
          Rule.TRANSACTION_BLOCKS,
          Rule.ROUTINE_RESET_IS_WHOLE,
          Rule.EXECUTES_PREPARED);

  private static final Set<String> FATAL_STATES =
      Set.of("57P01", "57P02", "57P03", "57P04", "57P05", "25P03", "25P04");

  PostgresDialect() {
    super("postgresql");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public String driverClassName(String url) {
    return "org.postgresql.Driver";
  }

  @Override
  public String xaDataSourceClassName() {
    return "org.postgresql.xa.PGXADataSource";
  }

  @Override
  public void addDefaults(DriverOptions options) {
    if (options.isDriverIn("org.postgresql")) {
      options.limitLogin("socketTimeout", TimeUnit.SECONDS);
    }
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) throws SQLException {
    return new PostgresCommands(fresh);
  }

  @Override
  public DriverSocket socketOf(Connection fresh, DriverOptions options) throws SQLException {
    return DriverSocket.ofPostgres(fresh, options);
  }

  @Override
  public Replication newReplication() {
    return new PostgresReplication();
  }

  @Override
  public MemberRegistry.Factory memberRegistry() {
    return PostgresRegistry.FACTORY;
  }

  @Override
  public StoredCodeReader storedCodeReader() {
    return new PostgresCodeReader();
  }

  @Override
  public boolean keepsPlans() {
    return true;
  }

  @Override
  public boolean hasSearchPath() {
    return true;
  }

  @Override
  public boolean locatorsUseConnection() {
    return true;
  }

  @Override
  public boolean showsEmptyResults() {
    return true;
  }

  @Override
  public boolean repeatsUpdateCount() {
    return true;
  }

  @Override
  public String closedStatementState() {
    return "55000";
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_STATES.contains(state);
  }

  /** The driver answers 08004 when the server asks for a password and there is none. */
  @Override
  public boolean isRefusal(SQLException failure) {
    return super.isRefusal(failure)
        || "08004".equals(failure.getSQLState())
        || isFromPgBouncer(failure, "authentication failed|no such (database|user)");
  }

  @Override
  public boolean isServerFull(SQLException failure) {
    return "53300".equals(failure.getSQLState())
        || isFromPgBouncer(failure, "no more connections allowed");
  }

  /** PgBouncer has one state for all its errors. */
  private static boolean isFromPgBouncer(SQLException failure, String message) {
    return "08P01".equals(failure.getSQLState())
        && Pattern.compile(message).matcher(String.valueOf(failure.getMessage())).find();
  }

  @Override
  public boolean isReadOnlyServer(SQLException failure) {
    return "25006".equals(failure.getSQLState());
  }

  /** The state also stands for other unsupported things, which then cost a needless flush. */
  @Override
  public boolean isStalePlan(SQLException failure) {
    return "0A000".equals(failure.getSQLState())
        && !(failure instanceof SQLFeatureNotSupportedException);
  }

  @Override
  public boolean isUnknownRoutine(SQLException failure) {
    return "42883".equals(failure.getSQLState());
  }

  @Override
  public boolean keepsAutoCommitInBranches() {
    return true;
  }

  @Override
  public boolean leavesReadOnlyBranchesPrepared() {
    return true;
  }
}
