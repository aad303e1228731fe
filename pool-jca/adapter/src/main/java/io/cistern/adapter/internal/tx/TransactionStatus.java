package io.cistern.adapter.internal.tx;

import jakarta.transaction.Status;
import jakarta.transaction.TransactionSynchronizationRegistry;

/** What a transaction's status means for work on the calling thread. */
public final class TransactionStatus {
  /**
   * Some servers only mark a transaction that has timed out, so a marked transaction takes no work.
   */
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
}
