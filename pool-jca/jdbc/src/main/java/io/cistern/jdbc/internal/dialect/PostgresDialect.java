package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Set;

/** PostgreSQL, through pgjdbc. */
final class PostgresDialect extends Dialect {
  private static final String APPLICATION_NAME = "ApplicationName";
  private static final Set<String> FATAL_STATES =
      Set.of("57P01", "57P02", "57P03", "57P04", "57P05", "25P03", "25P04");

  PostgresDialect() {
    super(Set.of());
  }

  @Override
  public Syntax syntax() {
    return Syntax.POSTGRESQL;
  }

  @Override
  public Reset prepareReset(Connection fresh) throws SQLException {
    // The driver sets it after the login, so DISCARD ALL wipes it.
    String applicationName = fresh.getClientInfo(APPLICATION_NAME);
    return connection -> {
      execute(connection, "DISCARD ALL");
      connection.setClientInfo(APPLICATION_NAME, applicationName);
    };
  }

  @Override
  boolean isFatal(String state, int code) {
    return FATAL_STATES.contains(state);
  }

  @Override
  public boolean isReadOnlyServer(SQLException failure) {
    return "25006".equals(failure.getSQLState());
  }

  /** Here a failure dooms the transaction instead, until a rollback or a return to a savepoint. */
  @Override
  public boolean rollsBackTransaction(SQLException failure) {
    return false;
  }

  @Override
  public boolean isTransactionAborted(Connection connection) throws SQLException {
    try {
      execute(connection, "SELECT 1");
      return false;
    } catch (SQLException e) {
      if ("25P02".equals(e.getSQLState())) {
        return true;
      }
      throw e;
    }
  }

  @Override
  public boolean keepsPlans() {
    return true;
  }

  /** The state also stands for other unsupported things, which then cost a needless flush. */
  @Override
  public boolean isStalePlan(SQLException failure) {
    return "0A000".equals(failure.getSQLState())
        && !(failure instanceof SQLFeatureNotSupportedException);
  }

  /** The driver sees this command, and prepares its statements again. */
  @Override
  public void forgetPlans(Connection connection) throws SQLException {
    execute(connection, "DEALLOCATE ALL");
  }

  @Override
  public boolean hasSearchPath() {
    return true;
  }

  @Override
  public boolean locatorsUseConnection() {
    return true;
  }

  @Override
  public boolean keepsAutoCommitInBranches() {
    return true;
  }

  @Override
  public boolean leavesReadOnlyBranchesPrepared() {
    return true;
  }
}
