package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;

/** Db2, through IBM's Data Server Driver. */
final class Db2Dialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.of(
              Token.FOR,
              "for keep",
              Token.TRANSACTION_SCOPE,
              "",
              Token.GRANT,
              "grant revoke comment label transfer",
              Token.STATEFUL_CALL,
              "wlm_set_client_info dbms_output dbms_sql dbms_application_info",
              Token.LASTING_CALL,
              "dbms_alert",
              Token.NEXT_VALUE,
              "nextval",
              Token.LAST_VALUE,
              "prevval currval",
              Token.LAST_ID,
              "identity_val_local"),
          Rule.ONE_STATEMENT,
          Rule.LITERAL_BACKSLASH,
          Rule.HASH_IN_NAMES,
          Rule.NESTED_COMMENTS,
          Rule.ROUTINE_RESET_IS_WHOLE);

  /**
   * The catalog of Db2 for Linux, UNIX and Windows. A routine's special registers end with it, so
   * its state is in global variables and temporary tables. An external routine has no text.
   */
  private static final String CODE =
"""
WITH code (kind, name, body, changed) AS (
  SELECT 'routine', routinename, text, alter_time FROM syscat.routines
    WHERE routineschema NOT LIKE 'SYS%' AND (origin = 'Q' OR sql_data_access = 'M')
  UNION ALL SELECT 'write', tabname, text, create_time FROM syscat.triggers WHERE tabschema NOT LIKE 'SYS%'
  UNION ALL SELECT 'use', viewname, text, CAST(NULL AS TIMESTAMP) FROM syscat.views WHERE viewschema NOT LIKE 'SYS%'
  UNION ALL SELECT 'use', varname, CAST(NULL AS CLOB), create_time FROM syscat.variables WHERE varschema NOT LIKE 'SYS%'
  UNION ALL SELECT 'write', tabname, CAST(NULL AS CLOB), create_time FROM syscat.tables WHERE type = 'G' AND oncommit = 'P')
""";

  /**
   * The connection is lost or was forced off, or has been rerouted to a session without the pool's
   * set-up. The driver's -4470 is about anything that is closed, and has class 08 for a connection.
   */
  private static final Set<Integer> FATAL_CODES =
      Set.of(-4499, -4498, -30108, -30081, -30080, -30041, -30020, -924, -1224, -1229, -6036);

  /** The login is wrong or may not connect, or there is no such database. */
  private static final Set<Integer> REFUSAL_CODES =
      Set.of(-4214, -30082, -1060, -1013, -30060, -30061);

  /** The limits of applications for the database, and of clients for the instance. */
  private static final Set<Integer> FULL_CODES = Set.of(-1040, -1226, -1245);

  private static final Set<Integer> READ_ONLY_CODES = Set.of(-1773);

  /** An interrupt may follow the commit to the server, and a commit may fail on some databases. */
  private static final Set<Integer> UNKNOWN_OUTCOME_CODES = Set.of(-952, -977, -979, -984);

  Db2Dialect() {
    super("db2");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public String driverClassName(String url) {
    return "com.ibm.db2.jcc.DB2Driver";
  }

  @Override
  public String xaDataSourceClassName() {
    return "com.ibm.db2.jcc.DB2XADataSource";
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) throws SQLException {
    return new Db2Commands(fresh);
  }

  @Override
  public StoredCodeReader storedCodeReader() {
    return new CatalogReader(
        CODE + "SELECT kind, name, body FROM code",
        CODE + "SELECT COUNT(*), SUM(BIGINT(LENGTH(body))), MAX(changed) FROM code",
        Set.of(-204, -206, -551));
  }

  /** Its {@code beginRequest} switches autocommit off. */
  @Override
  public boolean marksRequests() {
    return false;
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_CODES.contains(code);
  }

  /** The driver reports a missing database as a lost connection, with the state of a rejection. */
  @Override
  public boolean isRefusal(SQLException failure) {
    return super.isRefusal(failure)
        || SqlErrors.hasCode(failure, REFUSAL_CODES)
        || (failure.getErrorCode() == -4499 && SqlErrors.stateOf(failure).equals("08004"));
  }

  @Override
  public boolean isServerFull(SQLException failure) {
    return SqlErrors.hasCode(failure, FULL_CODES);
  }

  @Override
  public boolean isReadOnlyServer(SQLException failure) {
    return SqlErrors.hasCode(failure, READ_ONLY_CODES);
  }

  @Override
  public boolean leavesOutcomeUnknown(SQLException failure) {
    return super.leavesOutcomeUnknown(failure) || SqlErrors.hasCode(failure, UNKNOWN_OUTCOME_CODES);
  }
}
