package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;

/** What a {@link Slot} or a {@link SubPool} asks of its pool. Each method takes the pool's lock. */
interface PoolCallbacks<K, C> {
  Slot<C> await(K key) throws BorrowException;

  /** Offers a returned connection to the waiters. */
  void returned(SubPool<?, C> subPool);

  /** Closes or validates a returned connection. */
  void inspectReturned(Slot<C> slot);

  boolean revoke(Slot<C> slot, long lease, CloseReason reason);

  void retire(Slot<C> slot, CloseReason reason);

  void reportBroken(Slot<C> slot);

  void recall(Slot<C> slot);

  Cleared clear(SubPool<?, C> subPool, CloseReason reason);

  int evict(SubPool<?, C> subPool);

  /** Has each connection validated before it is next lent. */
  void suspect(SubPool<?, C> subPool);
}
