package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;

/**
 * What Oracle's and Db2's sessions share. Their reset is checked by comparing the session with a
 * new one, and leaves the generated ids. An error's code tells whether it has undone a transaction.
 */
abstract class ComparingCommands extends SessionCommands {
  private final DriverProperties driverOptions;
  private final Set<Integer> rollbackCodes;
  private final boolean readOnlyAtLogin;

  /**
   * Asks the server whether it is a standby.
   *
   * @param rollbackCodes the errors outside class 40 after which the transaction's work is lost
   * @param roleQuery gives the database's role, which ends with {@code standbyRole} on a standby
   */
  ComparingCommands(
      Connection fresh,
      DriverProperties driverOptions,
      Set<Integer> rollbackCodes,
      String roleQuery,
      String standbyRole)
      throws SQLException {
    super(fresh);
    this.driverOptions = driverOptions;
    this.rollbackCodes = rollbackCodes;
    readOnlyAtLogin = Sql.valueIfKnown(fresh, roleQuery).strip().endsWith(standbyRole);
  }

  @Override
  public final void rememberDriverOptions() throws SQLException {
    driverOptions.remember();
  }

  @Override
  public final void restoreDriverOptions() throws SQLException {
    driverOptions.restore();
  }

  @Override
  public final boolean keepsGeneratedIds() {
    return true;
  }

  @Override
  public final boolean wasReadOnlyAtLogin() {
    return readOnlyAtLogin;
  }

  @Override
  public final TransactionState transactionAfter(SQLException failure, boolean wrote)
      throws SQLException {
    return SqlErrors.hasCode(failure, rollbackCodes)
        ? TransactionState.ROLLED_BACK
        : super.transactionAfter(failure, wrote);
  }
}
