package io.cistern.adapter.internal.redis;

import io.cistern.adapter.internal.tx.TransactionStatus;
import io.cistern.redis.internal.template.Transactions;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.util.function.Supplier;

/** Tells Redis templates of the thread's JTA transaction, and of its end. */
final class JtaTransactions implements Transactions {
  private final TransactionSynchronizationRegistry registry;

  JtaTransactions(TransactionSynchronizationRegistry registry) {
    this.registry = registry;
  }

  @Override
  public boolean inTransaction() {
    return TransactionStatus.bindsWork(registry);
  }

  @Override
  public Completion join(Object key, Supplier<Completion> first) {
    if (registry.getTransactionStatus() != Status.STATUS_ACTIVE) {
      throw new IllegalStateException("Redis write refused: " + TransactionStatus.NOT_ACTIVE);
    }
    if (registry.getResource(key) instanceof Completion joined) {
      return joined;
    }
    Completion completion = first.get();
    registry.registerInterposedSynchronization(
        new Synchronization() {
          @Override
          public void beforeCompletion() {}

          @Override
          public void afterCompletion(int status) {
            completion.completed(status == Status.STATUS_COMMITTED);
          }
        });
    registry.putResource(key, completion);
    return completion;
  }
}
