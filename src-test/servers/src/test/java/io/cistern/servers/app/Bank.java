package io.cistern.servers.app;

import jakarta.enterprise.context.Dependent;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** Moves money between the accounts of two databases. */
@Dependent
public class Bank {
  /** Returns whether the transfer was committed. The ending is commit, rollback or timeout. */
  public boolean transfer(String account, String amount, String ending) throws Exception {
    UserTransaction transaction = Sql.transaction();
    transaction.setTransactionTimeout(ending.equals("timeout") ? 1 : 0);
    transaction.begin();
    try {
      add("left", account, "-" + amount);
      if (ending.equals("timeout")) {
        // Goes on working through the timeout, as an application that has not noticed would.
        for (int i = 0; i < 75; i++) {
          Sql.run(Sql.pool("right"), "select pg_sleep(0.02)");
        }
      }
      add("right", account, amount);
      if (!ending.equals("rollback")) {
        transaction.commit();
        return true;
      }
    } catch (SQLException | jakarta.transaction.RollbackException e) {
      if (!ending.equals("timeout")) {
        throw e;
      }
    } finally {
      if (transaction.getStatus() != Status.STATUS_NO_TRANSACTION) {
        transaction.rollback();
      }
      transaction.setTransactionTimeout(0);
    }
    return false;
  }

  private static void add(String pool, String account, String amount) throws SQLException {
    try (Connection connection = Sql.pool(pool).getConnection();
        PreparedStatement update =
            connection.prepareStatement("update accounts set balance = balance + ? where id = ?")) {
      update.setInt(1, Integer.parseInt(amount));
      update.setInt(2, Integer.parseInt(account));
      update.executeUpdate();
    }
  }
}
