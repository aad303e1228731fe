package io.cistern.jdbc.internal.dialect;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.lang.System.Logger.Level;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads MariaDB's or MySQL's stored code, in every database that the user can see. */
final class MySqlCodeReader implements StoredCodeReader {
  /**
   * A body is null or empty for a user who may not read it. A package keeps variables of its own.
   */
  private static final String CODE =
"""
SELECT 'routine' kind, CONVERT(routine_name USING utf8mb4) name,
    IF(routine_body = 'SQL' AND routine_type IN ('FUNCTION', 'PROCEDURE'), NULLIF(CONVERT(routine_definition USING utf8mb4), ''), NULL) body
  FROM information_schema.routines WHERE routine_schema <> 'sys'
UNION ALL SELECT 'write', CONVERT(event_object_table USING utf8mb4), NULLIF(CONVERT(action_statement USING utf8mb4), '')
  FROM information_schema.triggers WHERE event_object_schema NOT IN ('sys', 'mysql', 'information_schema', 'performance_schema')
UNION ALL SELECT 'use', CONVERT(table_name USING utf8mb4), NULLIF(CONVERT(view_definition USING utf8mb4), '')
  FROM information_schema.views WHERE table_schema NOT IN ('sys', 'mysql', 'information_schema', 'performance_schema')""";

  /** Targets of SET that change the session, and that are no variables. */
  private static final List<String> SESSION_CLAUSES = List.of("names", "charset", "password");

  private static final Pattern GRANT =
      Pattern.compile("GRANT (.*) ON (\\*|[`\"].*[`\"])\\.\\* TO .*");

  /** What a user can see depends on the user's privileges. */
  @Override
  public String databaseOf(DatabaseMetaData metaData) throws SQLException {
    return String.valueOf(metaData.getURL()).replaceFirst("(//[^/?]*).*", "$1")
        + " "
        + metaData.getUserName();
  }

  @Override
  public String fingerprint(Statement statement) throws SQLException {
    return Sql.value(
        statement,
        "SELECT CONCAT_WS(':', COUNT(*), SUM(CRC32(CONCAT_WS('=', name, body)))) FROM ("
            + CODE
            + ") code");
  }

  @Override
  public void read(Statement statement, StoredCode.Builder code) throws SQLException {
    code.settings(Sql.column(statement, "SHOW SESSION VARIABLES"));
    code.settings(SESSION_CLAUSES);
    // The limit overrides a session's sql_select_limit.
    StoredCodeReader.addRows(statement, CODE + " LIMIT " + Long.MAX_VALUE, code);
    // Its routines keep their options in user variables.
    code.onUse("sys", null);
    List<String> grants = Sql.column(statement, "SHOW GRANTS");
    if (!isGranted("EXECUTE", grants)) {
      code.hasHiddenRoutines();
    }
    // MariaDB lists a table's triggers, without their bodies, to any user who may write to it.
    if (!isGranted("TRIGGER", grants)
        && !Sql.value(statement, "SELECT @@version").contains("MariaDB")) {
      LOG.log(
          Level.INFO,
          "A pool's MySQL user lacks the TRIGGER privilege, and cannot see what triggers there are. Its sessions are reset after each write");
      code.onWrite(StoredCode.ANY_NAME, null);
    }
  }

  /** Whether the user has the privilege on every database that the user may write to as a whole. */
  private static boolean isGranted(String privilege, List<String> grants) {
    Map<String, String> byDatabase = new HashMap<>();
    for (String grant : grants) {
      Matcher parts = GRANT.matcher(grant);
      if (parts.matches()) {
        byDatabase.merge(parts.group(2), parts.group(1), (one, other) -> one + ", " + other);
      }
    }
    Pattern has = Pattern.compile("\\b(ALL PRIVILEGES|" + privilege + ")\\b");
    Pattern writes = Pattern.compile("\\b(ALL PRIVILEGES|INSERT|UPDATE|DELETE)\\b");
    List<String> writable = byDatabase.values().stream().filter(writes.asPredicate()).toList();
    return has.matcher(byDatabase.getOrDefault("*", "")).find()
        || (!writable.isEmpty() && writable.stream().allMatch(has.asPredicate()));
  }

  @Override
  public boolean lacksCatalog(SQLException failure) {
    // The errors are a missing table, a missing column, bad syntax and an unsupported feature.
    return Set.of(1109, 1146, 1054, 1064, 1235).contains(failure.getErrorCode());
  }
}
