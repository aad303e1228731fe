package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.SqlClassifier;
import io.cistern.jdbc.internal.sql.SqlScript;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Runs the reset of MariaDB's or MySQL's driver, and sets again what that reset loses. */
final class MySqlReset {
  /**
   * Where the driver, the URL or {@code init_connect} has made a MariaDB session differ from the
   * server's defaults. The isolation level is always listed, since the driver remembers the level
   * until it sees it set.
   */
  private static final String MARIADB_VARIABLES =
      "SELECT variable_name, session_value, variable_type FROM information_schema.system_variables"
          + " WHERE variable_scope = 'SESSION' AND read_only = 'NO'"
          + " AND (NOT (BINARY session_value <=> BINARY global_value) OR variable_name LIKE 'CHARACTER\\_SET\\_%'"
          + " OR variable_name IN ('COLLATION_CONNECTION', 'TRANSACTION_ISOLATION', 'TX_ISOLATION'))"
          + " AND variable_name NOT LIKE '%\\_DATABASE' ORDER BY variable_name";

  /** What MySQL's driver sets after a login, and not again after its reset. */
  private static final String DRIVERS_VARIABLES =
      "SELECT 'sql_mode', @@sql_mode, 'SET' UNION ALL SELECT 'time_zone', @@time_zone, 'VARCHAR'";

  /** What {@code init_connect} may have set on MySQL. */
  private static final String MYSQL_VARIABLES =
      "SELECT s.variable_name, s.variable_value, IF(s.variable_value REGEXP '^-?[0-9]+([.][0-9]+)?$', 'INT', 'VARCHAR')"
          + " FROM performance_schema.session_variables s JOIN performance_schema.global_variables g USING (variable_name)"
          + " WHERE s.variable_value <> g.variable_value AND s.variable_name NOT REGEXP '_database$|^gtid|^autocommit'";

  /**
   * A SET without user variables, and without the settings that have no global value to differ
   * from.
   */
  private static final String SETS_SETTINGS =
      "(?is)(?!.*\\b(timestamp|insert_id|rand_seed.|role)\\b)set\\s[^@]*";

  private final Connection connection;
  private final DriverObject driver;
  private final String method;
  private final String restoreVariables;
  private final @Nullable String catalog;

  private MySqlReset(Connection fresh, DriverObject driver, String method, String restoreVariables)
      throws SQLException {
    connection = fresh;
    this.driver = driver;
    this.method = method;
    this.restoreVariables = restoreVariables;
    catalog = fresh.getCatalog();
  }

  /** Returns null if no reset would make this connection's session as it is now. */
  static @Nullable MySqlReset prepare(
      Connection fresh, DriverObject driver, boolean onMariaDb, String initConnect)
      throws SQLException {
    boolean mySqlsDriver = driver.has("resetServerState");
    if (!(mySqlsDriver ? mySqlsResetIsWhole(driver) : onMariaDb && mariaDbsResetIsWhole(fresh))
        || !setsOnlySettings(initConnect)) {
      return null;
    }
    List<String> queries =
        initConnect.isBlank() && mySqlsDriver
            ? List.of(DRIVERS_VARIABLES)
            : onMariaDb ? List.of(MARIADB_VARIABLES) : List.of(DRIVERS_VARIABLES, MYSQL_VARIABLES);
    StringBuilder set = new StringBuilder("SET autocommit = 1");
    for (String query : queries) {
      appendVariables(fresh, query, mySqlsDriver, set);
    }
    return new MySqlReset(
        fresh, driver, mySqlsDriver ? "resetServerState" : "reset", set.toString());
  }

  void run() throws SQLException {
    // MariaDB's reset would lift the time limit for all that follows.
    int limit = connection.getNetworkTimeout();
    driver.call(method);
    connection.setNetworkTimeout(Runnable::run, limit);
    Sql.execute(connection, restoreVariables);
    // Neither driver's reset undoes USE.
    if (catalog != null && !catalog.isEmpty()) {
      Sql.execute(connection, "USE `" + catalog.replace("`", "``") + "`");
      connection.setCatalog(catalog);
    } else if (!Sql.value(connection, "SELECT DATABASE()").isEmpty()) {
      throw new SQLException("A session cannot go back to having no database");
    }
  }

  /** The server runs {@code init_connect} only at a login, and only settings can be read back. */
  private static boolean setsOnlySettings(String initConnect) {
    int state = Effect.SESSION | Effect.LASTING | Effect.PROCEDURE;
    return SqlScript.split(initConnect, MySqlDialect.SYNTAX).stream()
        .allMatch(
            sql ->
                (SqlClassifier.classify(sql, MySqlDialect.SYNTAX) & state) == 0
                    || sql.replace("@@", "").matches(SETS_SETTINGS));
  }

  /** Without the first option the reset does nothing, and it does not run the second again. */
  private static boolean mariaDbsResetIsWhole(Connection fresh) throws SQLException {
    String url = fresh.getMetaData().getURL();
    return url.contains("useResetConnection=true") && !url.contains("initSql=");
  }

  /**
   * A paranoid driver has forgotten the password, and skips the reset in silence. With the other
   * options the driver goes on believing in statements or an isolation level that the reset has
   * removed.
   */
  private static boolean mySqlsResetIsWhole(DriverObject driver) throws SQLException {
    Properties options = (Properties) driver.get("getProperties");
    return !isOn(options, "paranoid", "false")
        && !(isOn(options, "useServerPrepStmts", "false")
            && isOn(options, "cachePrepStmts", "false"))
        && !isOn(options, "useLocalSessionState", "false")
        && isOn(options, "alwaysSendSetIsolation", "true");
  }

  private static boolean isOn(Properties options, String name, String byDefault) {
    return options.getProperty(name, byDefault).matches("(?i)true|yes");
  }

  private static void appendVariables(
      Connection fresh, String query, boolean keepsCharacterSets, StringBuilder set)
      throws SQLException {
    try (Statement statement = fresh.createStatement();
        ResultSet variables = statement.executeQuery(query)) {
      while (variables.next()) {
        if (keepsCharacterSets && variables.getString(1).matches("(?i)character_set_.*")) {
          continue;
        }
        set.append(", SESSION ")
            .append(variables.getString(1))
            .append(" = ")
            .append(literal(variables.getString(2), variables.getString(3)));
      }
    }
  }

  private static String literal(@Nullable String value, String type) {
    if (value == null) {
      return "NULL";
    } else if (type.contains("INT") || type.equals("DOUBLE")) {
      return new BigDecimal(value).toPlainString();
    }
    // Hexadecimal reads the same under every sql_mode and character set.
    return "_utf8mb4 X'" + HexFormat.of().formatHex(value.getBytes(StandardCharsets.UTF_8)) + "'";
  }
}
