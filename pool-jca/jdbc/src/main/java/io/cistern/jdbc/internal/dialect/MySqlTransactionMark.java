package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;

/**
 * A savepoint, which ends with its transaction. If the savepoint is gone, the session's counts of
 * statements tell how the transaction ended.
 */
final class MySqlTransactionMark implements TransactionMark {
  private static final String COUNTS =
      "SHOW SESSION STATUS WHERE value > 0 AND variable_name NOT LIKE '%temporary%' AND variable_name REGEXP"
          + " '^Com_(rollback$|commit|begin|create_|alter_|drop_|rename_|truncate|lock_tables|grant|revoke|flush|analyze|check$|optimize|repair)'";

  private static final String ROLLBACKS = "Com_rollback";
  private static final int NO_SUCH_SAVEPOINT = 1305;

  private final Connection connection;
  private final Map<String, String> before;

  MySqlTransactionMark(Connection connection) throws SQLException {
    this.connection = connection;
    before = Sql.pairs(connection, COUNTS);
    Sql.execute(connection, "SAVEPOINT cistern_mark");
  }

  @Override
  public Ending check(boolean failed) throws SQLException {
    try {
      Sql.execute(connection, "RELEASE SAVEPOINT cistern_mark");
      return Ending.NONE;
    } catch (SQLException e) {
      if (e.getErrorCode() != NO_SUCH_SAVEPOINT) {
        throw e;
      }
    }
    Map<String, String> after = Sql.pairs(connection, COUNTS);
    boolean rolledBack = !Objects.equals(before.remove(ROLLBACKS), after.remove(ROLLBACKS));
    boolean committed = !before.equals(after);
    if (committed != rolledBack) {
      return committed ? Ending.COMMITTED : Ending.ROLLED_BACK;
    }
    // A failure such as a deadlock ends a transaction without any statement being counted.
    return failed && !committed ? Ending.ROLLED_BACK : Ending.UNKNOWN;
  }
}
