package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.sql.Syntax;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HexFormat;
import java.util.Properties;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** MariaDB and MySQL, through either one's driver. */
final class MySqlDialect extends Dialect {
  /**
   * Where the driver's set-up, or the URL's, has made a session differ from the server's defaults.
   * The isolation level is always among them, since the driver remembers it until it sees it set.
   */
  private static final String OWN_VARIABLES =
      "SELECT variable_name, session_value, variable_type FROM information_schema.system_variables"
          + " WHERE variable_scope = 'SESSION' AND read_only = 'NO'"
          + " AND (NOT (BINARY session_value <=> BINARY global_value) OR variable_name LIKE 'CHARACTER\\_SET\\_%'"
          + " OR variable_name IN ('COLLATION_CONNECTION', 'TRANSACTION_ISOLATION', 'TX_ISOLATION'))"
          + " AND variable_name NOT LIKE '%\\_DATABASE' ORDER BY variable_name";

  /** What MySQL's driver sets after a login, and not again after its reset. */
  private static final String LOGIN_VARIABLES =
      "SELECT 'sql_mode', @@sql_mode, 'SET' UNION ALL SELECT 'time_zone', @@time_zone, 'VARCHAR'";

  MySqlDialect() {
    // Shutdown in progress, connection killed, and MySQL's idle disconnect.
    super(Set.of(1053, 1927, 4031));
  }

  @Override
  public Syntax syntax() {
    return Syntax.MYSQL;
  }

  @Override
  public @Nullable Reset prepareReset(Connection fresh) throws SQLException {
    Reset reset = driverReset(fresh);
    if (reset == null) {
      return null;
    }
    String catalog = fresh.getCatalog();
    return connection -> {
      reset.run(connection);
      // Neither driver's reset undoes USE.
      if (catalog != null && !catalog.isEmpty()) {
        execute(connection, "USE `" + catalog.replace("`", "``") + "`");
        connection.setCatalog(catalog);
      } else if (hasDatabase(connection)) {
        throw new SQLException("A session cannot go back to having no database");
      }
    };
  }

  private static @Nullable Reset driverReset(Connection fresh) throws SQLException {
    Connection own = fresh.unwrap(Connection.class);
    DatabaseMetaData metaData = fresh.getMetaData();
    try {
      boolean mysql = metaData.getDriverName().startsWith("MySQL");
      if (!(mysql ? mySqlsResetIsWhole(own) : mariaDbsResetIsWhole(metaData))) {
        return null;
      }
      Method reset = own.getClass().getMethod(mysql ? "resetServerState" : "reset");
      String restore = restoreVariables(fresh, mysql ? LOGIN_VARIABLES : OWN_VARIABLES);
      return connection -> {
        // MariaDB's reset would lift the time limit for all that follows.
        int limit = connection.getNetworkTimeout();
        invoke(reset, own);
        connection.setNetworkTimeout(Runnable::run, limit);
        execute(connection, restore);
      };
    } catch (NoSuchMethodException wrappedDriver) {
      return null;
    }
  }

  /** Without the first option it does nothing, and it does not run the second again. */
  private static boolean mariaDbsResetIsWhole(DatabaseMetaData metaData) throws SQLException {
    return metaData.getDatabaseProductName().equals("MariaDB")
        && metaData.getURL().contains("useResetConnection=true")
        && !metaData.getURL().contains("initSql=");
  }

  /**
   * A paranoid driver has forgotten the password, and skips the reset in silence. With the other
   * options it goes on believing in statements or an isolation level that the reset has removed.
   */
  private static boolean mySqlsResetIsWhole(Connection own)
      throws SQLException, NoSuchMethodException {
    Properties options =
        (Properties) requireNonNull(invoke(own.getClass().getMethod("getProperties"), own));
    return !isOn(options, "paranoid", "false")
        && !(isOn(options, "useServerPrepStmts", "false")
            && isOn(options, "cachePrepStmts", "false"))
        && !isOn(options, "useLocalSessionState", "false")
        && isOn(options, "alwaysSendSetIsolation", "true");
  }

  private static boolean isOn(Properties options, String name, String byDefault) {
    return options.getProperty(name, byDefault).matches("(?i)true|yes");
  }

  /** Returns the statement that sets again what a reset loses. The query lists that. */
  private static String restoreVariables(Connection fresh, String query) throws SQLException {
    StringBuilder set = new StringBuilder("SET autocommit = 1");
    try (Statement statement = fresh.createStatement();
        ResultSet variables = statement.executeQuery(query)) {
      while (variables.next()) {
        set.append(", SESSION ")
            .append(variables.getString(1))
            .append(" = ")
            .append(literal(variables.getString(2), variables.getString(3)));
      }
    }
    return set.toString();
  }

  private static String literal(@Nullable String value, String type) {
    if (value == null) {
      return "NULL";
    } else if (type.contains("INT") || type.equals("DOUBLE")) {
      return new BigDecimal(value).toPlainString();
    }
    // In hexadecimal, so that neither sql_mode nor the character set changes how it reads.
    return "_utf8mb4 X'"
        + HexFormat.of().formatHex(value.getBytes(java.nio.charset.StandardCharsets.UTF_8))
        + "'";
  }

  private static boolean hasDatabase(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet database = statement.executeQuery("SELECT DATABASE()")) {
      return database.next() && database.getString(1) != null;
    }
  }

  private static @Nullable Object invoke(Method method, Connection connection) throws SQLException {
    try {
      return method.invoke(connection);
    } catch (ReflectiveOperationException e) {
      throw e.getCause() instanceof SQLException failure
          ? failure
          : new SQLException("The driver's " + method.getName() + " failed", e);
    }
  }

  /** The code stands for any option that prevents a statement, so the text has to name this one. */
  @Override
  public boolean isReadOnlyServer(SQLException failure) {
    return failure.getErrorCode() == 1836
        || (failure.getErrorCode() == 1290
            && String.valueOf(failure.getMessage()).matches("(?s).*read[-_]only.*"));
  }

  /** MySQL's driver gives a lock timeout the same state, and that undoes only its statement. */
  @Override
  public boolean rollsBackTransaction(SQLException failure) {
    return failure.getErrorCode() == 1213;
  }
}
