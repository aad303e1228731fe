package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;

/** DuckDB. It has no reset, so a connection whose session may have changed is replaced. */
final class DuckDbDialect extends Dialect {
  DuckDbDialect() {
    super("duckdb");
  }

  /** Each connection to an unnamed in-memory database has a database of its own. */
  @Override
  public void addDefaults(DriverOptions options) {
    String unnamed = "jdbc:duckdb:(:?memory:)?(;.*)?";
    if (options.urlMatches(unnamed)) {
      options.setUrl(
          requireNonNull(options.url())
              .replaceFirst("[^;]*", "jdbc:duckdb::memory:" + options.databaseName()));
    }
    if (options.urlMatches("jdbc:duckdb::?memory:.*")) {
      options.keepDatabaseOpen();
    }
  }

  /** Some failures abort the transaction, and its commit then rolls back without a word. */
  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) {
    return new SessionCommands(fresh) {
      @Override
      public boolean isTransactionAborted() throws SQLException {
        try {
          Sql.execute(connection, "SELECT 1");
          return false;
        } catch (SQLException aborted) {
          return true;
        }
      }

      @Override
      public TransactionState transactionAfter(SQLException failure, boolean wrote)
          throws SQLException {
        return wrote && isTransactionAborted() ? TransactionState.ABORTED : TransactionState.OPEN;
      }
    };
  }
}
