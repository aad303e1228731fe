package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Closes a pool in bounded time. Once the shutdown has begun, every slot is retiring, and so is the
 * slot of each open that is still under way. Each connection therefore closes as it becomes idle,
 * and the connections that stay borrowed are aborted in the end.
 */
final class Shutdown<C> {
  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final Connections<C> connections;
  private final WaitQueues<C> waitQueues;
  private final CountDownLatch empty = new CountDownLatch(1);

  /** This time is on the real clock, since the waits are real. */
  private volatile long begunAt;

  Shutdown(
      PoolState<?, C> state,
      SubPools<?, C> subPools,
      Connections<C> connections,
      WaitQueues<C> waitQueues) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
    this.waitQueues = waitQueues;
  }

  @GuardedBy(HELD)
  void begin() {
    if (!state.closed) {
      begunAt = System.nanoTime();
      state.closed = true;
    }
    state.fastPathClosed = true;
    for (SubPool<?, C> subPool : subPools.all()) {
      waitQueues.failAll(subPool, BorrowException.Kind.CLOSED);
    }
    connections.retireAll(state.slots.copy(), CloseReason.SHUTDOWN);
  }

  /** Waits for the borrowed connections, without the lock, and then aborts the rest. */
  void awaitConnections() {
    Limits limits = state.limits;
    if (!awaitEmpty(limits.shutdownWait - (System.nanoTime() - begunAt))) {
      Occupancy left = abortRemaining();
      if (left.active() > 0) {
        state.listener.neverReturned(left.describeHolders());
      }
      awaitEmpty(limits.validationTimeout);
    }
  }

  @GuardedBy(HELD)
  void checkEmpty() {
    if (state.closed && state.total() == 0) {
      empty.countDown();
    }
  }

  @SuppressWarnings("GuardedBy")
  private Occupancy abortRemaining() {
    return state.lock.get(this::closeAllNow);
  }

  @GuardedBy(HELD)
  private Occupancy closeAllNow() {
    Occupancy left = Occupancy.of(state, state.now());
    for (Slot<C> slot : state.slots.copy()) {
      connections.closeNow(slot, CloseReason.SHUTDOWN);
    }
    return left;
  }

  private boolean awaitEmpty(long nanos) {
    try {
      return empty.await(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
