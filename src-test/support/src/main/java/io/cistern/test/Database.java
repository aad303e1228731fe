package io.cistern.test;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A database server with one empty database, owned by an administrator who has a password. */
public abstract class Database extends Service {
  static final String NAME = "cistern";

  Database() {}

  /** The URL of a database of this server as reached through a port, such as a relay's. */
  public abstract String url(int port, String database);

  public final String url(int port) {
    return url(port, NAME);
  }

  public final String url() {
    return url(port());
  }

  public final String username() {
    return "cistern";
  }

  public final String password() {
    return "test-Secret-1";
  }

  /** A new, unpooled connection as the administrator. */
  public final Connection connect() throws SQLException {
    return DriverManager.getConnection(url(), username(), password());
  }

  /** Runs the statements on a connection of their own. */
  public final void execute(String... sql) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      for (String each : sql) {
        statement.execute(each);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The first value of the query's first row, or null if there is no row. */
  public final @Nullable String query(String sql) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      return rows.next() ? rows.getString(1) : null;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  final void probe() throws SQLException {
    connect().close();
  }
}
