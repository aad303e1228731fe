package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Steers an Oracle session. No statement resets a whole session, so the reset starts its packages
 * anew, reads its other state, and sets back what differs from a new session's. If something still
 * differs after that, the reset fails and the connection is replaced.
 */
final class OracleCommands extends ComparingCommands {
  private static final String RESTART_PACKAGES =
      "BEGIN DBMS_SESSION.MODIFY_PACKAGE_STATE(DBMS_SESSION.REINITIALIZE); END;";

  /** A session's state as names and values. A name's first word says how it is set back. */
  private static final String STATE =
"""
SELECT 'PARAMETER ' || parameter, value FROM nls_session_parameters
UNION ALL SELECT 'PARAMETER TIME_ZONE', SESSIONTIMEZONE FROM dual
UNION ALL SELECT 'SCHEMA', SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual
UNION ALL SELECT 'IDENTIFIER', SYS_CONTEXT('USERENV', 'CLIENT_IDENTIFIER') FROM dual
UNION ALL SELECT 'CLIENT_INFO', SYS_CONTEXT('USERENV', 'CLIENT_INFO') FROM dual
UNION ALL SELECT 'MODULE', SYS_CONTEXT('USERENV', 'MODULE') FROM dual
UNION ALL SELECT 'ACTION', SYS_CONTEXT('USERENV', 'ACTION') FROM dual
UNION ALL SELECT 'USER', SYS_CONTEXT('USERENV', 'SESSION_USER') FROM dual
UNION ALL SELECT 'DATABASE', SYS_CONTEXT('USERENV', 'DB_NAME') FROM dual
UNION ALL SELECT 'EDITION', SYS_CONTEXT('USERENV', 'SESSION_EDITION_NAME') FROM dual
UNION ALL SELECT 'ROLE "' || role || '"', 'enabled' FROM session_roles
UNION ALL SELECT 'CONTEXT ' || namespace || '.' || attribute, value FROM session_context""";

  private static final String PRIVATE_TABLES =
      "\nUNION ALL SELECT 'PRIVATE \"' || table_name || '\"', 'exists' FROM user_private_temp_tables"
          + " WHERE sid = SYS_CONTEXT('USERENV', 'SID')";

  private static final int FIRST_VERSION_WITH_PRIVATE_TABLES = 18;

  /** Setting these changes other parameters, so they come first, in this order. */
  private static final List<String> LEADING_PARAMETERS = List.of("NLS_LANGUAGE", "NLS_TERRITORY");

  private static final String DRIVER_OPTIONS =
      "DefaultRowPrefetch DefaultTimeZone IncludeSynonyms RemarksReporting RestrictGetTables"
          + " CreateStatementAsRefCursor StatementCacheSize ImplicitCachingEnabled"
          + " ExplicitCachingEnabled SessionTimeZone";

  /** The transaction is gone, or can only be rolled back. Class 40 has the others. */
  private static final Set<Integer> ROLLBACK_CODES = Set.of(2055, 2067, 24761, 63300, 63302);

  private final String stateQuery;

  /** The state that each borrower should find. Empty if the server does not show it. */
  private final Map<String, String> whenNew = new HashMap<>();

  OracleCommands(Connection fresh) throws SQLException {
    super(
        fresh,
        new DriverProperties(
            DriverObject.unwrap(fresh, "oracle.jdbc.OracleConnection"), DRIVER_OPTIONS),
        ROLLBACK_CODES,
        "SELECT SYS_CONTEXT('USERENV', 'DATABASE_ROLE') FROM dual",
        "PHYSICAL STANDBY");
    stateQuery =
        fresh.getMetaData().getDatabaseMajorVersion() < FIRST_VERSION_WITH_PRIVATE_TABLES
            ? STATE
            : STATE + PRIVATE_TABLES;
  }

  /** An application context of the set-up has to count as new, since nothing could clear it. */
  @Override
  public void afterSetUp() throws SQLException {
    whenNew.putAll(Sql.pairsIfKnown(connection, stateQuery));
    // The set-up runs again after a reset, and creates its tables again.
    whenNew.keySet().removeIf(name -> name.startsWith("PRIVATE "));
  }

  @Override
  public boolean canReset() {
    return !whenNew.isEmpty();
  }

  @Override
  public void reset(long state, StoredCode code) throws SQLException {
    // On a service with RESET_STATE this clears the session, even of its application contexts.
    connection.endRequest();
    Sql.execute(connection, RESTART_PACKAGES);
    StringBuilder query = new StringBuilder(stateQuery);
    for (String table : code.temporaryTables()) {
      query.append("\nUNION ALL SELECT ").append(literal("ROWS " + table));
      query.append(", 'exist' FROM ").append(table).append(" WHERE ROWNUM = 1");
    }
    Set<String> changed = changes(query.toString());
    if (changed.isEmpty()) {
      return;
    }
    for (String statement : undoing(changed)) {
      Sql.execute(connection, statement);
    }
    changed = changes(query.toString());
    if (!changed.isEmpty()) {
      throw new SQLException("Nothing sets this state of the session back: " + changed);
    }
  }

  /** Returns the names of the state that is not as it was in the new session. */
  private Set<String> changes(String query) throws SQLException {
    Map<String, String> now = Sql.pairs(connection, query);
    Set<String> names = new TreeSet<>(now.keySet());
    names.addAll(whenNew.keySet());
    names.removeIf(name -> now.getOrDefault(name, "").equals(original(name)));
    return names;
  }

  private List<String> undoing(Set<String> changed) {
    List<String> statements = new ArrayList<>();
    if (changed.stream().anyMatch(name -> name.startsWith("PARAMETER "))) {
      statements.addAll(restoringParameters());
    }
    if (changed.stream().anyMatch(name -> name.startsWith("ROLE "))) {
      List<String> roles = namesWhenNew("ROLE ");
      statements.add("SET ROLE " + (roles.isEmpty() ? "NONE" : String.join(", ", roles)));
    }
    for (String name : changed) {
      String[] parts = name.split(" ", 2);
      String value = literal(original(name));
      String statement =
          switch (parts[0]) {
            case "SCHEMA" -> "ALTER SESSION SET CURRENT_SCHEMA = \"" + original(name) + "\"";
            case "IDENTIFIER" -> call("DBMS_SESSION.SET_IDENTIFIER", value);
            case "CLIENT_INFO" -> call("DBMS_APPLICATION_INFO.SET_CLIENT_INFO", value);
            case "MODULE", "ACTION" ->
                call(
                    "DBMS_APPLICATION_INFO.SET_MODULE",
                    literal(original("MODULE")) + ", " + literal(original("ACTION")));
            // Any other context may be cleared only by the package that it belongs to.
            case "CONTEXT" ->
                parts[1].startsWith("CLIENTCONTEXT.")
                    ? call("DBMS_SESSION.CLEAR_ALL_CONTEXT", "'CLIENTCONTEXT'")
                    : "";
            case "ROWS" -> "DELETE FROM " + parts[1];
            case "PRIVATE" -> "DROP TABLE " + parts[1];
            default -> "";
          };
      if (!statement.isEmpty() && !statements.contains(statement)) {
        statements.add(statement);
      }
    }
    return statements;
  }

  private List<String> restoringParameters() {
    List<String> others = new ArrayList<>(namesWhenNew("PARAMETER "));
    others.removeAll(LEADING_PARAMETERS);
    return List.of(alterSession(LEADING_PARAMETERS), alterSession(others));
  }

  private String alterSession(List<String> parameters) {
    return parameters.stream()
        .map(name -> name + " = " + literal(original("PARAMETER " + name)))
        .collect(Collectors.joining(" ", "ALTER SESSION SET ", ""));
  }

  private List<String> namesWhenNew(String kind) {
    return whenNew.keySet().stream()
        .filter(name -> name.startsWith(kind))
        .map(name -> name.substring(kind.length()))
        .sorted()
        .toList();
  }

  /** Oracle does not tell an empty text from none. */
  private String original(String name) {
    return Objects.toString(whenNew.get(name), "");
  }

  private static String call(String procedure, String arguments) {
    return "BEGIN " + procedure + "(" + arguments + "); END;";
  }

  private static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
