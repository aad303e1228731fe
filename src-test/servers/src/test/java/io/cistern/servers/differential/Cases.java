package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/** Ordinary code that runs in the server, and does not know whose data source it has. */
public abstract class Cases {
  static final String INSERT = "insert into items (name) values (?)";
  static final String SELECT = "select name from items order by name";

  protected final UserTransaction transaction = Sql.transaction();
  protected final Calls calls = Sql.lookUp("java:module/Calls");
  private final List<Connection> borrowed = new ArrayList<>();

  /**
   * The data source's name under jdbc/, which is also its database's and its persistence unit's.
   */
  protected String name;

  protected DataSource source;

  /** Code that a data source may refuse. */
  protected interface Work {
    void run() throws Exception;
  }

  final void setUp(String name) {
    this.name = name;
    source = Sql.pool(name);
  }

  final void tearDown() throws Exception {
    if (transaction.getStatus() != Status.STATUS_NO_TRANSACTION) {
      transaction.rollback();
    }
    transaction.setTransactionTimeout(0);
    for (Connection connection : borrowed) {
      connection.close();
    }
  }

  /** Borrows a connection, which is closed after the case at the latest. */
  protected final Connection borrow() throws SQLException {
    Connection connection = source.getConnection();
    borrowed.add(connection);
    return connection;
  }

  protected final boolean isPostgres() {
    return name.contains("postgres");
  }

  /** Inserts items through a handle of their own. */
  protected final void insert(String... names) throws SQLException {
    try (Connection connection = source.getConnection()) {
      for (String each : names) {
        insert(connection, each);
      }
    }
  }

  static int insert(Connection connection, String name) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(INSERT)) {
      return insert(statement, name);
    }
  }

  static int insert(PreparedStatement statement, String name) throws SQLException {
    statement.setString(1, name);
    return statement.executeUpdate();
  }

  /** Reads the items' names through a handle of its own. */
  protected final List<String> names() throws SQLException {
    try (Connection connection = source.getConnection()) {
      return names(connection);
    }
  }

  static List<String> names(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return names(statement.executeQuery(SELECT));
    }
  }

  static List<String> names(ResultSet rows) throws SQLException {
    List<String> names = new ArrayList<>();
    while (rows.next()) {
      names.add(rows.getString(1));
    }
    return names;
  }

  static String attempt(Work work) throws Exception {
    try {
      work.run();
      return "done";
    } catch (SQLException e) {
      return "refused";
    } catch (RollbackException e) {
      return "rolled back";
    }
  }

  protected final void commit(Work work) throws Exception {
    transaction.begin();
    work.run();
    transaction.commit();
  }

  protected final void rollBack(Work work) throws Exception {
    transaction.begin();
    work.run();
    transaction.rollback();
  }
}
