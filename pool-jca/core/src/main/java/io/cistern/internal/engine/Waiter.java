package io.cistern.internal.engine;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A borrower in a key's queue. Its outcome is set once, under the pool's lock. */
final class Waiter<C> {
  final Thread thread = Thread.currentThread();
  final SubPool<?, C> key;
  final long since;
  final long maxWait;

  volatile @Nullable Slot<C> slot;
  volatile @Nullable BorrowException failure;

  /** How long until it should look at the pool again by itself. Only its own thread uses it. */
  long nextLook = Limits.NEVER;

  Waiter(SubPool<?, C> key, long since, long maxWait) {
    this.key = key;
    this.since = since;
    this.maxWait = maxWait;
  }

  boolean isWaiting() {
    return slot == null && failure == null;
  }

  void wake() {
    if (thread != Thread.currentThread()) {
      LockSupport.unpark(thread);
    }
  }
}
