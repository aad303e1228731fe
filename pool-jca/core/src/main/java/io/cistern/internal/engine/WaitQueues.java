package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.engine.BorrowException.Kind;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Adds waiters to their keys' queues and removes them, and notes why a wait has failed. */
final class WaitQueues<C> {
  /** In a crowd, the borrowers who fail within this time share one reading of the holders. */
  private static final long OCCUPANCY_SHARED_FOR = TimeUnit.MILLISECONDS.toNanos(10);

  private static final int CROWD = 32;
  private static final long LONGEST_HEAD_START = TimeUnit.MILLISECONDS.toNanos(250);

  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final OpenQueues<C> openQueues;

  @GuardedBy(HELD)
  private @Nullable Occupancy occupancy;

  WaitQueues(PoolState<?, C> state, SubPools<?, C> subPools, OpenQueues<C> openQueues) {
    this.state = state;
    this.subPools = subPools;
    this.openQueues = openQueues;
  }

  @GuardedBy(HELD)
  void add(SubPool<?, C> subPool, Waiter<C> waiter) {
    waiter.subPool = subPool;
    if (subPool.waiters.isEmpty()) {
      subPool.beginPace(waiter.since);
    }
    if (waiter.resumes) {
      subPool.waiters.add(waiter, other -> mayOvertake(waiter, other));
    } else {
      subPool.waiters.add(waiter);
    }
    state.waiters++;
    state.changed(subPool);
  }

  /** A new borrower is overtaken only for a while, so that open handles cannot starve it. */
  private static boolean mayOvertake(Waiter<?> resuming, Waiter<?> other) {
    return !other.resumes
        && resuming.since - other.since < Math.min(LONGEST_HEAD_START, other.maxWait / 4);
  }

  @GuardedBy(HELD)
  void remove(Waiter<C> waiter) {
    SubPool<?, C> subPool = waiter.subPool();
    if (subPool.poller == waiter) {
      subPool.poller = null;
    }
    if (subPool.waiters.remove(waiter)) {
      state.waiters--;
      if (subPool.exemptWaiters > (waiter.slot != null ? 0 : subPool.waiters.size())) {
        subPool.exemptWaiters--;
        state.exemptWaiters--;
      }
    }
    if (subPool.waiters.isEmpty()) {
      subPool.waitersFirst = false;
    }
  }

  /** Ends the wait of all of a key's waiters. */
  @GuardedBy(HELD)
  void failAll(SubPool<?, C> subPool, Kind kind) {
    for (Waiter<C> waiter : subPool.waiters) {
      fail(waiter, kind, false);
    }
  }

  @GuardedBy(HELD)
  BorrowFailure fail(Waiter<C> waiter, Kind kind, boolean queueFull) {
    SubPool<?, C> subPool = waiter.subPool();
    boolean withCounts = kind == Kind.TIMEOUT || kind == Kind.EXHAUSTED;
    BorrowFailure failure =
        new BorrowFailure(
            kind,
            subPool.label(),
            state.limits,
            subPool.backoff.failure(),
            withCounts ? counts(subPool, queueFull) : null,
            queueFull);
    if (waiter.needsWaking()) {
      state.lock.afterUnlock(waiter::wake);
    }
    waiter.failure = failure;
    remove(waiter);
    state.changed(subPool);
    return failure;
  }

  @GuardedBy(HELD)
  private BorrowFailure.Counts counts(SubPool<?, C> subPool, boolean queueFull) {
    long now = state.now();
    if (occupancy == null
        || state.waiters < CROWD
        || now - occupancy.readAt >= OCCUPANCY_SHARED_FOR) {
      occupancy = Occupancy.of(state, now);
    }
    int refused = queueFull ? 1 : 0;
    return new BorrowFailure.Counts(
        occupancy,
        state.suspended,
        state.waiters - refused,
        subPools.all().size() > 1,
        subPool.active(),
        subPool.waiters.size() - refused,
        subPool.counters.lastFailure,
        subPool.backoff.cause() == Backoff.Cause.SERVER_FULL,
        openQueues.isHeldBack(subPool),
        state.share.explanation());
  }
}
