package io.cistern.adapter.internal.tx;

import io.cistern.adapter.internal.vendor.Timeouts;
import io.cistern.jdbc.internal.logical.JtaTransactions;
import jakarta.transaction.Status;
import jakarta.transaction.TransactionSynchronizationRegistry;

/** What a transaction's status means for work on the calling thread. */
public final class TransactionStatus {
  public static final String NOT_ACTIVE =
      "the transaction has timed out, is marked for rollback or has ended, and takes no more work";

  private TransactionStatus() {}

  /**
   * Whether work now would have to be part of a transaction. Work after a commit, in
   * afterCompletion, stands alone. Work after a rollback does not, because it may come from an
   * application that has not noticed its timeout.
   */
  public static boolean bindsWork(TransactionSynchronizationRegistry registry) {
    int status = registry.getTransactionStatus();
    return status != Status.STATUS_NO_TRANSACTION && status != Status.STATUS_COMMITTED;
  }

  /** A mark for rollback lets reads go on, but only where it cannot stand for a timeout. */
  static JtaTransactions.State of(TransactionSynchronizationRegistry registry) {
    return switch (registry.getTransactionStatus()) {
      case Status.STATUS_NO_TRANSACTION, Status.STATUS_COMMITTED -> JtaTransactions.State.NONE;
      case Status.STATUS_ACTIVE -> JtaTransactions.State.ACTIVE;
      case Status.STATUS_MARKED_ROLLBACK ->
          Timeouts.isRuledOut(registry)
              ? JtaTransactions.State.ROLLBACK_ONLY
              : JtaTransactions.State.OVER;
      default -> JtaTransactions.State.OVER;
    };
  }
}
