package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;

/** Reads MariaDB's or MySQL's stored code, in every database that the user can see. */
final class MySqlCodeReader implements StoredCodeReader {
  /**
   * A body is null or empty for a user who may not read it. A package keeps variables of its own.
   * MariaDB's Oracle mode reserves the word {@code body}.
   */
  private static final String CODE =
"""
SELECT 'routine' kind, CONVERT(routine_name USING utf8mb4) name,
    IF(routine_body = 'SQL' AND routine_type IN ('FUNCTION', 'PROCEDURE'), NULLIF(CONVERT(routine_definition USING utf8mb4), ''), NULL) `body`,
          CONVERT(routine_schema USING utf8mb4) db
  FROM information_schema.routines WHERE routine_schema <> 'sys'
UNION ALL SELECT 'write', CONVERT(event_object_table USING utf8mb4), NULLIF(CONVERT(action_statement USING utf8mb4), ''),
          CONVERT(event_object_schema USING utf8mb4)
  FROM information_schema.triggers WHERE event_object_schema NOT IN ('sys', 'mysql', 'information_schema', 'performance_schema')
UNION ALL SELECT 'use', CONVERT(table_name USING utf8mb4), NULLIF(CONVERT(view_definition USING utf8mb4), ''),
          CONVERT(table_schema USING utf8mb4)
  FROM information_schema.views WHERE table_schema NOT IN ('sys', 'mysql', 'information_schema', 'performance_schema')
      UNION ALL SELECT 'table', CONVERT(table_name USING utf8mb4), NULL, CONVERT(table_schema USING utf8mb4)
        FROM information_schema.tables WHERE table_schema NOT IN ('sys', 'mysql', 'information_schema', 'performance_schema')""";

  /** Targets of SET that change the session, and that are no variables. */
  private static final List<String> SESSION_CLAUSES = List.of("names", "charset", "password");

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
        "SELECT CONCAT_WS(':', COUNT(*), SUM(CRC32(CONCAT_WS('=', name, `body`)))) FROM ("
            + CODE
            + ") code");
  }

  @Override
  public void read(Statement statement, StoredCode.Builder code) throws SQLException {
    code.settings(Sql.column(statement, "SHOW SESSION VARIABLES"));
    code.settings(SESSION_CLAUSES);
    // The routines of this schema keep their options in user variables.
    code.onUse("sys", null);
    MySqlGrants grants =
        new MySqlGrants(
            Sql.column(statement, "SHOW GRANTS"),
            Sql.value(statement, "SELECT @@version").contains("MariaDB"));
    code.visibleSchemas(grants::showsAllCode);
    // The limit overrides a session's sql_select_limit.
    try (ResultSet rows = statement.executeQuery(CODE + " LIMIT " + Long.MAX_VALUE)) {
      while (rows.next()) {
        String name = rows.getString("name");
        String database = rows.getString("db");
        if (!rows.getString("kind").equals("table")) {
          // A body runs with its owner's rights, and may reach what the user cannot see.
          StoredCodeReader.add(
              rows.getString("kind"),
              name,
              grants.showsAllCode(database) ? rows.getString("body") : null,
              code);
        } else if (!grants.showsTriggers(database)) {
          code.onWrite(name, null);
        }
      }
    }
  }

  @Override
  public boolean lacksCatalog(SQLException failure) {
    // The errors are a missing table, a missing column, bad syntax and an unsupported feature.
    return Set.of(1109, 1146, 1054, 1064, 1235).contains(failure.getErrorCode());
  }
}
