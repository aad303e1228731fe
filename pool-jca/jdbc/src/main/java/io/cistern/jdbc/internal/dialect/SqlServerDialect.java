package io.cistern.jdbc.internal.dialect;

import static java.util.Map.entry;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;

/** SQL Server and Azure SQL. Their driver makes up its SQL states, so only error numbers count. */
final class SqlServerDialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.ofEntries(
              entry(Token.QUERY, "select with values table fetch close"),
              entry(Token.INSERT, "insert"),
              entry(Token.OTHER_WRITE, "writetext updatetext"),
              entry(Token.ALTER, "alter drop"),
              entry(Token.GRANT, "grant revoke deny"),
              entry(Token.ADMINISTER, "dbcc kill backup restore reconfigure shutdown checkpoint"),
              entry(Token.SAVEPOINT, "save"),
              entry(Token.PREPARE, ""),
              entry(Token.FOR, "for"),
              entry(Token.TRANSACTION_SCOPE, "tran transaction distributed"),
              entry(Token.AUTOCOMMIT, "implicit_transactions ansi_defaults"),
              entry(
                  Token.FLOW,
                  "if while break continue goto return print raiserror throw waitfor open deallocate"),
              entry(Token.CATCH, "catch"),
              entry(Token.SESSION_OBJECT, "cursor symmetric master"),
              entry(Token.CHANGE_USER, "setuser"),
              entry(Token.STATEFUL_CALL, "sp_getapplock"),
              entry(Token.LASTING_CALL, "sp_setapprole"),
              entry(Token.LAST_STATEMENT, "rowcount rowcount_big error"),
              entry(Token.LAST_ID, "scope_identity"),
              entry(Token.LAST_ID_SETTING, "identity")),
          Rule.TRANSACT_SQL,
          Rule.LITERAL_BACKSLASH,
          Rule.BRACKET_NAMES,
          Rule.HASH_NAMES,
          Rule.HASH_IN_NAMES,
          Rule.NESTED_COMMENTS,
          Rule.USER_VARIABLES,
          Rule.ROUTINE_RESET_IS_WHOLE);

  /**
   * Every call of a procedure causes a reset, so only what runs without a call is listed: triggers,
   * the ways to reach them, and functions that set the session's context.
   */
  private static final String CODE =
"""
SELECT 'write' AS kind, OBJECT_NAME(parent_id) AS name, NULL AS body FROM sys.triggers
  WHERE parent_class = 1 AND is_disabled = 0
UNION SELECT 'write', name, NULL FROM sys.objects WHERE type IN ('V', 'SN') AND is_ms_shipped = 0
UNION SELECT 'write', OBJECT_NAME(referenced_object_id), NULL FROM sys.foreign_keys
  WHERE delete_referential_action + update_referential_action > 0
    AND EXISTS (SELECT 1 FROM sys.triggers WHERE parent_class = 1 AND is_disabled = 0)
UNION SELECT 'use', o.name, NULL FROM sys.objects o JOIN sys.sql_modules m ON m.object_id = o.object_id
  WHERE o.type IN ('FN', 'TF') AND m.definition LIKE '%sp[_]set[_]session[_]context%'""";

  /** The session was killed, the server is stopping, or the database has moved to another. */
  private static final Set<Integer> FATAL_CODES =
      Set.of(596, 976, 978, 983, 6005, 18059, 40020, 40143, 40166, 40197, 40540, 40613);

  /** The login is wrong, disabled, locked or expired, or may not reach the server or database. */
  private static final Set<Integer> LOGIN_CODES =
      Set.of(18452, 18456, 18470, 18486, 18487, 18488, 911, 916, 4060, 4064, 40532, 40615);

  /** The pool's own SQL has bad syntax, names nothing, or is not allowed. */
  private static final Set<Integer> SET_UP_CODES = Set.of(102, 156, 195, 207, 208, 229, 2812);

  /** The server's limit of connections, and Azure's two of sessions and workers. */
  private static final Set<Integer> FULL_CODES = Set.of(17809, 10928, 10929);

  private static final Set<Integer> READ_ONLY_CODES = Set.of(3906);

  SqlServerDialect() {
    super("sqlserver", "microsoft sql server");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public String driverClassName(String url) {
    return "com.microsoft.sqlserver.jdbc.SQLServerDriver";
  }

  @Override
  public String xaDataSourceClassName() {
    return "com.microsoft.sqlserver.jdbc.SQLServerXADataSource";
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) throws SQLException {
    return new SqlServerCommands(fresh);
  }

  @Override
  public StoredCodeReader storedCodeReader() {
    return new CatalogReader(
        CODE,
        "SELECT COUNT(*), CHECKSUM_AGG(CHECKSUM(kind, name)) FROM (" + CODE + ") code",
        Set.of(207, 208));
  }

  /** Its {@code endRequest} closes the cached statements, and restores only what the pool does. */
  @Override
  public boolean marksRequests() {
    return false;
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_CODES.contains(code);
  }

  @Override
  public boolean isRefusal(SQLException failure) {
    return SqlErrors.hasCode(failure, LOGIN_CODES) || SqlErrors.hasCode(failure, SET_UP_CODES);
  }

  @Override
  public boolean isServerFull(SQLException failure) {
    return SqlErrors.hasCode(failure, FULL_CODES);
  }

  @Override
  public boolean isReadOnlyServer(SQLException failure) {
    return SqlErrors.hasCode(failure, READ_ONLY_CODES);
  }

  /** The driver has cancelled the commit, which may have been too late. */
  @Override
  public boolean leavesOutcomeUnknown(SQLException failure) {
    return SqlErrors.stateOf(failure).equals("HY008");
  }
}
