package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.WhenExhausted;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Applies a share as a lower cap, and measures the pool's demand. While the pool has more
 * connections than its share, the {@link Dispatcher} closes each connection that becomes idle.
 */
final class SharedLimit<C> implements ShareControl {
  /** A connection that was lent within this time is in demand, however brief its leases are. */
  private static final long IN_DEMAND_FOR = 3 * PoolRuntime.TICK;

  /** A pool with little traffic should not wait for a grant at each borrow. */
  private static final long LAST_ONE_WANTED_FOR = TimeUnit.SECONDS.toNanos(5);

  /** Room that other pools can give up at once has changed hands within this time. */
  private static final long LONGEST_WAIT_FOR_GRANT = TimeUnit.SECONDS.toNanos(2);

  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final Connections<C> connections;
  private final Dispatcher<C> dispatcher;
  private final BlockingBorrow<?, C> borrows;

  private volatile Runnable onShortage = () -> {};

  SharedLimit(
      PoolState<?, C> state,
      SubPools<?, C> subPools,
      Connections<C> connections,
      Dispatcher<C> dispatcher,
      BlockingBorrow<?, C> borrows) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
    this.dispatcher = dispatcher;
    this.borrows = borrows;
  }

  @Override
  @SuppressWarnings("GuardedBy")
  public Demand demand() {
    return state.lock.get(this::measureDemand);
  }

  @Override
  @SuppressWarnings("GuardedBy")
  public int apply(Share share) {
    return state.lock.get(() -> setShare(share));
  }

  @Override
  public Share current() {
    return state.share;
  }

  @Override
  public void onShortage(Runnable action) {
    onShortage = action;
  }

  @Override
  public boolean isPoolClosed() {
    return state.closed;
  }

  @GuardedBy(HELD)
  private Demand measureDemand() {
    long now = state.now();
    Limits limits = state.limits;
    int active = 0;
    int recent = 0;
    // Only a connect ends an outage, and a readiness check may keep all borrowers away until then.
    boolean failing = state.reachability.down || subPools.inOutage() > 0;
    int atLeast = failing && !state.suspended ? 1 : 0;
    for (Slot<C> slot : state.slots) {
      boolean borrowed = SlotWord.isBorrowed(slot.observe(now));
      long unused = borrowed ? 0 : now - slot.changedBefore;
      active += borrowed ? 1 : 0;
      recent += unused < IN_DEMAND_FOR ? 1 : 0;
      atLeast = unused < LAST_ONE_WANTED_FOR ? 1 : atLeast;
    }
    int wanted =
        Math.max(atLeast, Math.max(recent, active + (state.suspended ? 0 : state.waiters)));
    int kept = 0;
    for (SubPool<?, C> subPool : subPools.pinned()) {
      kept += subPool.minIdle(limits);
      kept = Math.max(kept + active, state.slots.size() + subPool.stillToOpenInitially);
    }
    long keys = Math.max(1, subPools.all().size());
    int most =
        limits.grows()
            ? Integer.MAX_VALUE
            : (int) Math.min(limits.maxTotal, keys * limits.maxTotalPerKey);
    // With a place to spare, a health check can connect and the first borrow needs no grant.
    kept = Math.max(1, Math.max(kept, state.total()));
    state.onShortage = onShortage;
    return new Demand(Math.min(wanted, most), Math.min(kept, most));
  }

  @GuardedBy(HELD)
  private int setShare(Share share) {
    Share before = state.share;
    state.share = share;
    if (share.places() != before.places() || state.isOverShare()) {
      for (Slot<C> slot : state.slots.copy()) {
        dispatcher.closeIfOverShare(slot);
      }
      int surplus = state.slots.size() - share.places();
      for (Slot<C> slot : state.slots) {
        if (slot.yields() && surplus-- > 0) {
          connections.recall(slot);
        }
      }
      dispatcher.dispatchAll();
    }
    if (state.limits.whenExhausted == WhenExhausted.FAIL
        && state.waiters > 0
        && state.active() >= share.places()) {
      refuseOverdueWaiters();
    }
    return state.total();
  }

  /** A borrower that must not block waits for a grant, but not for other pools' borrowers. */
  @GuardedBy(HELD)
  private void refuseOverdueWaiters() {
    long now = state.now();
    for (SubPool<?, C> subPool : List.copyOf(subPools.all())) {
      for (Waiter<C> waiter : subPool.waiters) {
        if (now - waiter.since >= LONGEST_WAIT_FOR_GRANT) {
          borrows.giveUp(waiter, BorrowException.Kind.EXHAUSTED, false);
        }
      }
    }
  }
}
