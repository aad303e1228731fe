package io.cistern.servers.app;

import jakarta.transaction.UserTransaction;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.sql.DataSource;

/** Short forms for code that runs in the server. */
public final class Sql {
  private Sql() {}

  @SuppressWarnings({"BanJNDI", "TypeParameterUnusedInFormals"}) // The suite's own names.
  public static <T> T lookUp(String name) {
    try {
      return InitialContext.doLookup(name);
    } catch (NamingException e) {
      throw new IllegalStateException(e);
    }
  }

  public static DataSource pool(String name) {
    return lookUp(name.contains(":") ? name : "jdbc/" + name);
  }

  public static UserTransaction transaction() {
    return lookUp("java:comp/UserTransaction");
  }

  /** Runs SQL, and returns the first value of any result. */
  public static String run(DataSource pool, String sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return run(connection, sql);
    }
  }

  public static String run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        return null;
      }
      ResultSet rows = statement.getResultSet();
      return rows.next() ? rows.getString(1) : null;
    }
  }
}
