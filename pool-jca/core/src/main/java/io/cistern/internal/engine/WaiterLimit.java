package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@code maxWaiters}. A borrower for whom there is an idle connection or room waits only for
 * I/O, and is exempt from the count. No more waiters are exempt than the cap has places, so the
 * number of waiting threads stays bounded.
 */
final class WaiterLimit<C> {
  /** The bound on exempt waiters in a pool whose cap is huge or absent. */
  private static final int MOST_EXEMPT = 1000;

  private final PoolState<?, C> state;
  private final OpenQueues<C> openQueues;

  WaiterLimit(PoolState<?, C> state, OpenQueues<C> openQueues) {
    this.state = state;
    this.openQueues = openQueues;
  }

  /**
   * Decides on a waiter that has just joined its queue, and returns the waiter to refuse, if any.
   */
  @GuardedBy(HELD)
  @Nullable Waiter<C> admit(Waiter<C> newcomer, long now) {
    if (state.limits.maxWaiters == Integer.MAX_VALUE) {
      return null;
    }
    SubPool<?, C> subPool = newcomer.subPool();
    if (hasConnectionOrRoom(subPool, now)) {
      exempt(subPool);
      return null;
    }
    if (state.waiters - state.exemptWaiters <= state.limits.maxWaiters) {
      return null;
    }
    SubPool<?, C> worse = openQueues.waitingWithWorseRecord(subPool, now);
    if (worse == null) {
      return newcomer;
    }
    if (worse.exemptWaiters == worse.waiters.size()) {
      // The waiter that makes way was not counted, so the newcomer inherits the exemption.
      exempt(subPool);
    }
    return worse.waiters.last();
  }

  @GuardedBy(HELD)
  private void exempt(SubPool<?, C> subPool) {
    subPool.exemptWaiters++;
    state.exemptWaiters++;
  }

  @GuardedBy(HELD)
  private boolean hasConnectionOrRoom(SubPool<?, C> subPool, long now) {
    Limits limits = state.limits;
    if (state.suspended
        || state.exemptWaiters >= Math.min(limits.maxTotal, MOST_EXEMPT)
        || subPool.isFailing(now)) {
      return false;
    }
    int wanted = subPool.active() + subPool.waiters.size();
    if (wanted <= subPool.slots.length || limits.grows()) {
      return true;
    }
    return wanted <= limits.maxTotalPerKey
        && placesInUse(now) + state.exemptWaiters < state.serverLimit.capFor(subPool, now);
  }

  /** Counts the places that no waiter can get soon. */
  @GuardedBy(HELD)
  private int placesInUse(long now) {
    int places = state.active();
    for (IoTask<C> task : state.tasks) {
      places += task.holdsPlace() && task.isStalled(now) ? 1 : 0;
    }
    return places;
  }
}
