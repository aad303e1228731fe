package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import javax.transaction.xa.XAResource;

/** Oracle Database. Its driver gives most errors a state for their whole range of numbers. */
final class OracleDialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.of(
              Token.INSERT,
              "insert replace",
              Token.PREPARE,
              "",
              Token.GRANT,
              "grant revoke comment audit noaudit flashback associate disassociate",
              Token.TRANSACTION_SCOPE,
              "transaction constraints constraint",
              Token.STATEFUL_CALL,
              "dbms_session dbms_application_info dbms_lock dbms_output dbms_sql utl_http",
              Token.LASTING_CALL,
              "enable_at_time enable_at_system_change_number enable_at_valid_time dbms_alert dbms_xa"
                  + " set_edition_deferred set_sql_trace session_trace_enable",
              Token.NEXT_VALUE,
              "nextval",
              Token.LAST_VALUE,
              "currval"),
          Rule.ONE_STATEMENT,
          Rule.LITERAL_BACKSLASH,
          Rule.ALTERNATIVE_QUOTES,
          Rule.HASH_IN_NAMES,
          Rule.TRANSACTION_SCOPED_SET,
          Rule.QUERIES_DO_NOT_COMMIT,
          Rule.ROUTINE_RESET_IS_WHOLE);

  /**
   * Few users may read a body, so each routine counts as leaving state, and so does each trigger,
   * view and synonym that depends on one. Oracle's own schemas are left out.
   */
  private static final String CODE =
"""
WITH owners AS (SELECT username FROM all_users WHERE oracle_maintained = 'N'),
  temporaries AS (SELECT owner, table_name FROM all_tables
    WHERE temporary = 'Y' AND duration = 'SYS$SESSION' AND owner IN (SELECT username FROM owners)),
  callers AS (SELECT owner, name, type FROM all_dependencies
    WHERE type IN ('TRIGGER', 'VIEW', 'SYNONYM') AND referenced_owner IN (SELECT username FROM owners)
      AND (referenced_type IN ('PACKAGE', 'PROCEDURE', 'FUNCTION')
        OR (referenced_owner, referenced_name) IN (SELECT owner, table_name FROM temporaries))),
  code (kind, name, body) AS (
    SELECT 'routine', object_name, NULL FROM all_objects
      WHERE object_type IN ('PACKAGE', 'PROCEDURE', 'FUNCTION') AND owner IN (SELECT username FROM owners)
    UNION SELECT 'temporary', table_name, '"' || owner || '"."' || table_name || '"' FROM temporaries
    UNION SELECT 'use', name, NULL FROM callers WHERE type <> 'TRIGGER'
    UNION SELECT 'write', table_name, NULL FROM all_triggers WHERE status = 'ENABLED'
      AND (owner, trigger_name) IN (SELECT owner, name FROM callers WHERE type = 'TRIGGER'))
""";

  /**
   * The session or the instance has ended, or the network has failed. After those from 25401 on,
   * the driver has moved to a new session, which lacks the pool's set-up.
   */
  private static final Set<Integer> FATAL_CODES =
      Set.of(
          22, 28, 31, 45, 378, 600, 602, 603, 609, 1012, 1014, 1033, 1034, 1035, 1041, 1043, 1089,
          1090, 1092, 1094, 2392, 2396, 2399, 3106, 3111, 3113, 3114, 3122, 3135, 12152, 12153,
          12537, 12547, 12570, 12571, 12583, 17002, 17008, 17401, 17410, 17430, 17447, 17800, 25401,
          25402, 25405, 25408, 25409, 25425, 27146, 28511, 56600);

  /**
   * The login is missing, wrong, locked, expired or not allowed, the address has no such alias, or
   * the pool's schema or PL/SQL is wrong.
   */
  private static final Set<Integer> REFUSAL_CODES =
      Set.of(1004, 1005, 1017, 1045, 17079, 28000, 28001, 28009, 28040, 12154, 1435, 6550);

  /** The limits of sessions, of processes and of one user, and the listener's words for them. */
  private static final Set<Integer> FULL_CODES = Set.of(18, 19, 20, 2391, 12516, 12519, 12520);

  private static final Set<Integer> READ_ONLY_CODES = Set.of(16000);

  /** The commit was cancelled or timed out, or a linked database is in doubt or has committed. */
  private static final Set<Integer> UNKNOWN_OUTCOME_CODES = Set.of(1013, 3156, 2050, 2053, 2054);

  OracleDialect() {
    super("oracle");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public String driverClassName(String url) {
    return "oracle.jdbc.OracleDriver";
  }

  @Override
  public String xaDataSourceClassName() {
    return "oracle.jdbc.xa.client.OracleXADataSource";
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) throws SQLException {
    return new OracleCommands(fresh);
  }

  @Override
  public StoredCodeReader storedCodeReader() {
    return new CatalogReader(
        CODE + "SELECT kind, name, body FROM code",
        CODE + "SELECT COUNT(*), SUM(ORA_HASH(kind || name || body)) FROM code",
        Set.of(904, 942));
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_CODES.contains(code);
  }

  @Override
  public boolean isRefusal(SQLException failure) {
    return SqlErrors.hasCode(failure, REFUSAL_CODES)
        || (super.isRefusal(failure) && !FATAL_CODES.contains(failure.getErrorCode()));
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
    return SqlErrors.hasCode(failure, UNKNOWN_OUTCOME_CODES);
  }

  @Override
  public XAResource resourceOver(XAResource driver) {
    return new CoupledBranches(driver);
  }
}
