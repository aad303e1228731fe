package io.cistern.redis.internal.template;

import java.util.function.Supplier;

/** How a server tells a Redis pool of the calling thread's JTA transaction. */
public interface Transactions {
  /** For a pool outside a server. */
  Transactions NONE =
      new Transactions() {
        @Override
        public boolean inTransaction() {
          return false;
        }

        @Override
        public Completion join(Object key, Supplier<Completion> first) {
          throw new IllegalStateException("There is no transaction");
        }
      };

  /** What waits for the end of a transaction. */
  interface Completion {
    /** Is called once, by any thread, after the outcome is final. It must not throw. */
    void completed(boolean committed);
  }

  /**
   * Whether the thread is associated with a transaction. A transaction that is marked for rollback
   * or has timed out counts, since its writes must not be applied.
   */
  boolean inTransaction();

  /**
   * Returns the completion that the thread's transaction holds under the key. At the first call for
   * a key, the supplier makes the completion, which is then registered for the transaction's end.
   *
   * @throws RuntimeException if the transaction can take no more work
   */
  Completion join(Object key, Supplier<Completion> first);
}
