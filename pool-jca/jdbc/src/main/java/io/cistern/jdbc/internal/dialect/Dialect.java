package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a pool needs to know of a database. This class itself is the dialect of one that it does not
 * know: there is no reset, so a connection whose session may have changed is replaced.
 */
public class Dialect {
  /** Brings a session back to what it was when it was opened. It runs in autocommit mode. */
  public interface Reset {
    void run(Connection connection) throws SQLException;
  }

  private final Set<Integer> fatalCodes;

  Dialect(Set<Integer> fatalCodes) {
    this.fatalCodes = fatalCodes;
  }

  public static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData metaData = connection.getMetaData();
    String product =
        metaData == null ? "" : Objects.toString(metaData.getDatabaseProductName(), "");
    return switch (product) {
      case "PostgreSQL" -> new PostgresDialect();
      case "MariaDB", "MySQL" -> new MySqlDialect();
      case "H2" -> new H2Dialect();
      case "Oracle" ->
          new Dialect(
              Set.of(
                  28, 600, 1012, 1014, 1033, 1034, 1035, 1089, 1090, 1092, 1094, 2396, 3106, 3111,
                  3113, 3114, 17002, 17008, 17410, 17447));
      default -> new Dialect(product.startsWith("DB2") ? Set.of(4470, 4499) : Set.of());
    };
  }

  public static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  public Syntax syntax() {
    return Syntax.OTHER;
  }

  /** Notes what a new connection is like. Returns null if it cannot be reset. */
  public @Nullable Reset prepareReset(Connection connection) throws SQLException {
    return null;
  }

  /** Ends a transaction that SQL may have begun while the driver is in autocommit mode. */
  public void rollBackSqlTransaction(Connection connection) throws SQLException {
    // Manual commit is the one way that every driver has to send a rollback.
    connection.setAutoCommit(false);
    connection.rollback();
    connection.setAutoCommit(true);
  }

  boolean isFatal(String state, int code) {
    return fatalCodes.contains(Math.abs(code));
  }

  /** Whether the failure says that the server takes no writes. */
  public boolean isReadOnlyServer(SQLException failure) {
    return false;
  }

  /** Whether the failure has undone the whole transaction, though the session goes on. */
  public boolean rollsBackTransaction(SQLException failure) {
    return "40001".equals(failure.getSQLState());
  }

  /** Whether a failed statement has doomed the transaction. It may ask the server. */
  public boolean isTransactionAborted(Connection connection) throws SQLException {
    return false;
  }

  /** Whether the driver keeps plans of its own, which a changed table can outdate. */
  public boolean keepsPlans() {
    return false;
  }

  public boolean isStalePlan(SQLException failure) {
    return false;
  }

  public void forgetPlans(Connection connection) throws SQLException {}

  /** Whether the schema is only the first of a list, which {@code setSchema(null)} restores. */
  public boolean hasSearchPath() {
    return false;
  }

  /** Whether one statement's query timeout stays with the session. */
  public boolean keepsQueryTimeout() {
    return false;
  }

  /** Whether arrays and large objects go on using the connection that they came from. */
  public boolean locatorsUseConnection() {
    return false;
  }

  /**
   * Whether the driver stays in autocommit mode inside a branch, and refuses large objects then.
   */
  public boolean keepsAutoCommitInBranches() {
    return false;
  }

  /** Whether a read-only connection's branch votes read-only and yet stays prepared. */
  public boolean leavesReadOnlyBranchesPrepared() {
    return false;
  }
}
