package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Rule;
import io.cistern.jdbc.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * HyperSQL. Its driver's reset keeps some settings, so a connection whose session may have changed
 * is replaced.
 */
final class HsqldbDialect extends Dialect {
  private static final Syntax SYNTAX =
      new Syntax(
          Map.of(),
          Rule.LITERAL_BACKSLASH,
          Rule.BACKTICK_NAMES,
          Rule.TRANSACTIONAL_TRUNCATE,
          Rule.UNKNOWN_GRAMMAR);

  HsqldbDialect() {
    super("hsqldb", "hsql database engine");
  }

  @Override
  public Syntax syntax() {
    return SYNTAX;
  }

  @Override
  public void addDefaults(DriverOptions options) {
    if (options.urlMatches("jdbc:hsqldb:mem:.*") && options.mentions("shutdown")) {
      options.keepDatabaseOpen();
    }
  }

  /** Its {@code endRequest} drops the schema, the autocommit mode and the prepared statements. */
  @Override
  public boolean marksRequests() {
    return false;
  }

  @Override
  public SessionCommands commandsFor(Connection fresh, DriverOptions options) {
    return new SessionCommands(fresh) {
      /** Class 40 also has a cancelled statement, and a conflict may undo only its statement. */
      @Override
      public TransactionState transactionAfter(SQLException failure, boolean wrote)
          throws SQLException {
        return SqlErrors.isRollback(failure) && !confirmsUncommittedWrites()
            ? TransactionState.ROLLED_BACK
            : TransactionState.OPEN;
      }

      @Override
      public boolean confirmsUncommittedWrites() throws SQLException {
        return !Sql.value(connection, "VALUES TRANSACTION_SIZE()").equals("0");
      }
    };
  }
}
