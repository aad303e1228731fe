package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import io.cistern.jdbc.internal.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/** SQLite. It has no reset, so a connection whose session may have changed is replaced. */
final class SqliteDialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.of(
              Token.LASTING_CALL,
              "load_extension",
              Token.READING_PRAGMA,
              "table_info table_xinfo table_list index_info index_xinfo index_list foreign_key_list foreign_key_check integrity_check quick_check database_list compile_options page_count"),
          Rule.LITERAL_BACKSLASH,
          Rule.BACKTICK_NAMES,
          Rule.UNKNOWN_GRAMMAR);

  private static final String IN_MEMORY =
      "jdbc:sqlite:((file:)?(:memory:)?(\\?.*)?|file:.*[?&](mode=memory|vfs=memdb).*)";
  private static final String SHARED = "jdbc:sqlite:file:(.+[?&]cache=shared|/.*[?&]vfs=memdb).*";

  SqliteDialect() {
    super("sqlite");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  /**
   * Each connection to a private in-memory database has a database of its own, so the pool names
   * one for all. The memdb file system has a file's locks, where a shared cache would fail a reader
   * at once.
   */
  @Override
  public void addDefaults(DriverOptions options) {
    if (!options.urlMatches(IN_MEMORY)) {
      return;
    }
    options.keepDatabaseOpen();
    if (!options.urlMatches(SHARED)) {
      String others =
          requireNonNull(options.url())
              .replaceFirst("[^?]*", "")
              .replace('?', '&')
              .replaceAll("(?i)&(mode=memory|vfs=memdb|cache=\\w+)", "");
      options.setUrl("jdbc:sqlite:file:/" + options.databaseName() + "?vfs=memdb" + others);
    }
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) {
    return new SessionCommands(fresh) {
      /**
       * After a rollback of its own SQLite autocommits, unknown to the driver. A BEGIN succeeds
       * only then, and also puts that right.
       */
      @Override
      public TransactionState transactionAfter(SQLException failure, boolean wrote)
          throws SQLException {
        if (connection.getAutoCommit()) {
          return TransactionState.OPEN;
        }
        try {
          Sql.execute(connection, "BEGIN");
          return TransactionState.ROLLED_BACK;
        } catch (SQLException stillOpen) {
          return TransactionState.OPEN;
        }
      }
    };
  }
}
