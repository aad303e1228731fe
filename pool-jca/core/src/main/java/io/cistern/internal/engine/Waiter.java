package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A borrower in a key's queue. Its outcome is set once, under the pool's lock. */
sealed class Waiter<C> extends NodeList.Node permits AsyncBorrow {
  final Thread thread = Thread.currentThread();
  final long since;
  final long maxWait;

  /** Whether it borrows for a handle that is already open, and so goes ahead of new borrowers. */
  boolean resumes;

  /** Whether it goes on to another key if this wait fails, so that no borrow has failed yet. */
  boolean hasFallback;

  volatile @Nullable Slot<C> slot;
  volatile @Nullable BorrowFailure failure;

  /** Whether an {@code Error} has taken its thread away, so that nobody will collect its slot. */
  volatile boolean abandoned;

  /** The lease on {@code slot}. */
  @GuardedBy(HELD)
  long lease;

  // Only the waiter's own steps write this field.
  @Nullable SubPool<?, C> subPool;

  /** How long the waiter parks before it looks at the pool again by itself. */
  volatile long nextLook = Limits.NEVER;

  Waiter(long since, long maxWait) {
    this.since = since;
    this.maxWait = maxWait;
  }

  SubPool<?, C> subPool() {
    return requireNonNull(subPool);
  }

  boolean isWaiting() {
    return slot == null && failure == null;
  }

  boolean isInterrupted() {
    return thread.isInterrupted();
  }

  /** A thread that ends its own wait is awake already. */
  boolean needsWaking() {
    return thread != Thread.currentThread();
  }

  void wake() {
    if (needsWaking()) {
      LockSupport.unpark(thread);
    }
  }
}
