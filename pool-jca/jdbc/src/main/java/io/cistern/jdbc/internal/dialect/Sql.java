package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs the pool's own statements. */
public final class Sql {
  private Sql() {}

  public static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Returns the first value of the first row, or an empty text if there is none. */
  static String value(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return value(statement, query);
    }
  }

  static String value(Statement statement, String query) throws SQLException {
    List<String> values = column(statement, query);
    return values.isEmpty() ? "" : values.get(0);
  }

  /** Returns the values of a query's one row, with an empty text for each null. */
  static List<String> row(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      List<String> values = new ArrayList<>();
      rows.next();
      for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
        values.add(Objects.toString(rows.getString(i), ""));
      }
      return values;
    }
  }

  /** Returns the second value of each row by its first. */
  static Map<String, String> pairs(Connection connection, String query) throws SQLException {
    Map<String, String> pairs = new HashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        pairs.put(rows.getString(1), Objects.toString(rows.getString(2), ""));
      }
    }
    return pairs;
  }

  /** The same, but empty if the server or the user's rights lack what the query asks for. */
  static Map<String, String> pairsIfKnown(Connection connection, String query) throws SQLException {
    try {
      return pairs(connection, query);
    } catch (SQLException e) {
      return unlessLost(connection, e, Map.of());
    }
  }

  /** Returns a query's first value, which is empty if the server does not answer such a query. */
  static String valueIfKnown(Connection connection, String query) throws SQLException {
    try {
      return value(connection, query);
    } catch (SQLException e) {
      return unlessLost(connection, e, "");
    }
  }

  private static <T> T unlessLost(Connection connection, SQLException failure, T unknown)
      throws SQLException {
    if (connection.isClosed()) {
      throw failure;
    }
    return unknown;
  }

  static List<String> column(Statement statement, String query) throws SQLException {
    List<String> values = new ArrayList<>();
    try (ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        values.add(Objects.toString(rows.getString(1), ""));
      }
    }
    return values;
  }
}
