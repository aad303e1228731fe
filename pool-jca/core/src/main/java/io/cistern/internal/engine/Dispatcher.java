package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.concurrent.TimeUnit;

/**
 * Gives connections to waiters, and starts the tasks that will bring more connections. It runs at
 * the end of each section under the lock, for the keys that the section has changed.
 *
 * <p>A key's waiters are served in arrival order. Passing each connection to a waiter costs two
 * context switches a borrow, which is ruinous when leases are short. So when a thread returns its
 * connection and queues again at once, the thread becomes the key's poller, and newcomers may
 * overtake until the first waiter is overdue. The poller wakes every millisecond, to check the
 * first waiter's time and to pass on any connection that no newcomer has taken.
 */
final class Dispatcher<C> {
  private static final long POLL_PERIOD = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long BACK_AT_ONCE = TimeUnit.MICROSECONDS.toNanos(50);

  // How long a waiter may be overtaken. In a long queue it would wait about as long anyway.
  private static final long SHORTEST_OVERTAKING = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long NANOS_PER_WAITER_SQUARED = 50;

  /** The time of a few context switches, so that brief leases spend most of theirs on work. */
  private static final long NANOS_PER_WAITER_IF_BRIEF = TimeUnit.MICROSECONDS.toNanos(200);

  private static final long LONGEST_OVERTAKING = TimeUnit.MILLISECONDS.toNanos(50);

  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final Connections<C> connections;
  private final WaitQueues<C> waitQueues;
  private final Rebalancer<C> rebalancer;
  private final CapacityAllocator<C> allocator;

  Dispatcher(
      PoolState<?, C> state,
      SubPools<?, C> subPools,
      Connections<C> connections,
      WaitQueues<C> waitQueues,
      Rebalancer<C> rebalancer,
      CapacityAllocator<C> allocator) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
    this.waitQueues = waitQueues;
    this.rebalancer = rebalancer;
    this.allocator = allocator;
  }

  @GuardedBy(HELD)
  void enqueue(SubPool<?, C> subPool, Waiter<C> waiter) {
    waitQueues.add(subPool, waiter);
    if (subPool.poller == null
        && subPool.lastReturner == waiter.thread.getId()
        && waiter.since - subPool.lastReturnAt < BACK_AT_ONCE) {
      subPool.poller = waiter;
      waiter.nextLook = POLL_PERIOD;
    } else {
      waiter.nextLook = subPool.waitersFirst ? timeUntilDue(waiter, waiter.since) : POLL_PERIOD;
    }
  }

  /** Runs for a waiter whose own timer has run out. */
  @GuardedBy(HELD)
  void lookAgain(Waiter<C> waiter) {
    long now = state.now();
    if (waiter.subPool().poller != waiter) {
      waiter.nextLook = timeUntilDue(waiter, now);
    } else if (now - waiter.since >= LONGEST_OVERTAKING) {
      // Nobody may overtake until the poller is served, so there is nothing left to poll for.
      waiter.nextLook = Limits.NEVER;
    }
    if (waiter.isWaiting() && waiter.subPool().waiters.first() == waiter) {
      // Otherwise watchPace would wake the waiter that has just looked.
      waiter.nextLook = Math.min(waiter.nextLook, Growth.nextLook(waiter.subPool(), now));
    }
    state.changed(waiter.subPool());
  }

  @GuardedBy(HELD)
  void returned(SubPool<?, C> subPool) {
    long now = state.now();
    subPool.lastReturner = Thread.currentThread().getId();
    subPool.lastReturnAt = now;
    subPool.usedAt = now;
    state.changed(subPool);
    dispatch(now);
  }

  /** Looks at every key, after a change that concerns them all. */
  @GuardedBy(HELD)
  void dispatchAll() {
    state.endRest();
    for (SubPool<?, C> subPool : subPools.all()) {
      if (!subPool.waiters.isEmpty() || !subPool.live) {
        state.changed(subPool);
      }
    }
    dispatch(state.now());
  }

  @GuardedBy(HELD)
  void dispatchChanged() {
    if (!state.changedSubPools.isEmpty()) {
      dispatch(state.now());
    }
  }

  @GuardedBy(HELD)
  void dispatch(long now) {
    do {
      while (!state.changedSubPools.isEmpty()) {
        SubPool<?, C> subPool = state.changedSubPools.first();
        state.changedSubPools.remove(subPool);
        dispatch(subPool, now);
      }
      findRoom(now);
    } while (!state.changedSubPools.isEmpty());
  }

  /** Whether all the key's waiters can be served though no borrower returns a connection. */
  @GuardedBy(HELD)
  boolean canServeWithoutReturns(SubPool<?, C> subPool) {
    Limits limits = state.limits;
    long borrowed = 0;
    for (Slot<C> slot : state.slots) {
      borrowed += SlotWord.isBorrowed(slot.word()) && !slot.yields() ? 1 : 0;
    }
    return !state.suspended
        && borrowed + state.waiters <= state.attainable()
        && (long) subPool.active() + subPool.waiters.size() <= limits.maxTotalPerKey;
  }

  @GuardedBy(HELD)
  void closeIfOverShare(Slot<C> slot) {
    if (state.isOverShare()) {
      connections.closeIfIdle(slot, CloseReason.SURPLUS);
    }
  }

  @GuardedBy(HELD)
  private void dispatch(SubPool<?, C> subPool, long now) {
    if (state.isOverShare()) {
      for (Slot<C> slot : subPool.slots) {
        closeIfOverShare(slot);
      }
    }
    if (subPool.placeGranted) {
      allocator.useGrantedPlace(subPool, now);
    }
    if (!subPool.waiters.isEmpty()) {
      if (state.fastPathClosed && !state.suspended) {
        // Another key lacks room, and may have the better claim to a connection that has come back.
        allocator.update(subPool, now);
        allocator.offerToNextInLine(subPool, now);
      }
      serve(subPool, now);
    }
    allocator.update(subPool, now);
    subPools.retireIfNotLive(subPool);
    if (subPool.justConnected) {
      subPool.justConnected = false;
      findRoom(now);
      allocator.fill(subPool, now);
    }
    if (!subPool.waiters.isEmpty()) {
      watchPace(subPool, now);
    }
  }

  /** A queue that stands still causes no event, so its first waiter has to look by itself. */
  @GuardedBy(HELD)
  private void watchPace(SubPool<?, C> subPool, long now) {
    Waiter<C> first = subPool.waiters.first();
    long look = Growth.nextLook(subPool, now);
    if (look < first.nextLook) {
      first.nextLook = look;
      state.lock.afterUnlock(first::wake);
    }
  }

  /** The time until a waiter may take a place from another key, if that time is still to come. */
  @GuardedBy(HELD)
  private long timeUntilDue(Waiter<C> waiter, long now) {
    long left = rebalancer.delay() - (now - waiter.since);
    return left > 0 && state.total() > waiter.subPool().slots.length ? left : Limits.NEVER;
  }

  @GuardedBy(HELD)
  private void serve(SubPool<?, C> subPool, long now) {
    if (!subPool.waitersFirst) {
      subPool.waitersFirst = true;
    }
    if (state.suspended) {
      return;
    }
    int active = 0;
    for (Slot<C> slot : subPool.slots) {
      if (subPool.waiters.isEmpty()) {
        break;
      }
      Waiter<C> first = subPool.waiters.first();
      if (slot.tryLend(first.thread)) {
        // No call comes between the lend and these marks, from which a repair can finish the rest.
        first.lease = (slot.word & -SlotWord.GENERATION) | SlotWord.LENT;
        slot.lentTo = first;
        first.slot = slot;
        waitQueues.remove(first);
        subPool.servedSincePaceBegan++;
        state.lock.afterUnlock(first::wake);
      }
      active += SlotWord.isBorrowed(slot.word()) ? 1 : 0;
    }
    subPool.sawActive(active);
    if (active < subPool.slots.length) {
      validateForWaiters(subPool, now);
    }
    if (subPool.poller != null && !isOverdue(subPool, now)) {
      subPool.waitersFirst = false;
    }
  }

  @GuardedBy(HELD)
  private boolean isOverdue(SubPool<?, C> subPool, long now) {
    long queue = subPool.waiters.size();
    long perWaiter =
        subPool.hasBriefLeases() ? NANOS_PER_WAITER_IF_BRIEF : queue * NANOS_PER_WAITER_SQUARED;
    long overtaking = Math.max(SHORTEST_OVERTAKING, queue * perWaiter);
    return now - subPool.waitingSince() >= Math.min(overtaking, LONGEST_OVERTAKING);
  }

  @GuardedBy(HELD)
  private void validateForWaiters(SubPool<?, C> subPool, long now) {
    // When a validation hangs, the other idle connections are probably dead too, so a new
    // connection is the better bet.
    int stalledOpens = subPool.pendingOpens() - subPool.promptOpens(now);
    boolean validationHangs = subPool.stalledTasks(now) > stalledOpens;
    if (validationHangs && state.hasFreePlace() && allocator.mayOpen(subPool, now)) {
      return;
    }
    int uncovered = subPool.uncoveredWaiters(now);
    for (Slot<C> slot : subPool.slots) {
      if (slot.isRetiring()) {
        // The slot may have come back just as it was retired, with neither side seeing the other.
        connections.closeIfIdle(slot, slot.retiringFor);
      } else if (uncovered > 0
          && (slot.word() & SlotWord.SUSPECT) != 0
          && connections.validateIfIdle(slot)) {
        uncovered--;
      }
    }
  }

  @GuardedBy(HELD)
  private void findRoom(long now) {
    boolean halted = state.suspended || state.closed || state.isOverShare();
    int places = state.share.places();
    if (state.onShortage != null
        && state.waiters > 0
        && state.total() >= places
        && places < state.attainable()) {
      state.lock.afterUnlock(state.onShortage);
      state.onShortage = null;
    }
    boolean shortOfRoom = !halted && !allocator.openForWaiters(now);
    if (shortOfRoom && !state.fastPathClosed) {
      // Returns take the lock from now on. Look once more for those that came before they knew.
      state.fastPathClosed = true;
      shortOfRoom = !allocator.openForWaiters(now);
    }
    if (state.fastPathClosed != (halted || shortOfRoom)) {
      state.fastPathClosed = halted || shortOfRoom;
    }
  }
}
