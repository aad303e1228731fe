package io.cistern.internal.engine;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Gives connections to waiters, and starts the chores that will bring more. Guarded by the pool's
 * lock.
 *
 * <p>A key's waiters are served in arrival order. Handing every connection over costs two context
 * switches a borrow, which is ruinous when borrows are short. So when a thread is seen to give its
 * connection away and queue again at once, it becomes the key's watcher, and newcomers may overtake
 * until the first waiter is overdue. The watcher wakes every millisecond to see whether it is, and
 * to hand over any connection that no newcomer came for.
 */
final class Dispatcher<K, C> {
  private static final long WATCH_PERIOD = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long BACK_AT_ONCE = TimeUnit.MICROSECONDS.toNanos(50);

  // How long a waiter may be overtaken. In a long queue it would wait about as long anyway.
  private static final long SHORTEST_OVERTAKING = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long NANOS_PER_WAITER_SQUARED = 50;

  /** A few hand-overs' time, so that brief leases spend the lesser part of it on handing over. */
  private static final long NANOS_PER_WAITER_IF_BRIEF = TimeUnit.MICROSECONDS.toNanos(200);

  private static final long LONGEST_OVERTAKING = TimeUnit.MILLISECONDS.toNanos(50);

  private final KeyedPool<K, C> pool;
  private final Capacity<C> capacity;
  private final Set<SubPool<?, C>> waitingKeys = new LinkedHashSet<>();
  private int waiters;

  Dispatcher(KeyedPool<K, C> pool) {
    this.pool = pool;
    capacity = new Capacity<>(pool);
  }

  int waiters() {
    return waiters;
  }

  List<SubPool<?, C>> waitingKeys() {
    return List.copyOf(waitingKeys);
  }

  void enqueue(Waiter<C> waiter) {
    SubPool<?, C> key = waiter.key;
    if (key.waiters.isEmpty()) {
      waitingKeys.add(key);
    }
    key.waiters.add(waiter);
    waiters++;
    if (key.watcher == null
        && key.lastGiver == waiter.thread.getId()
        && waiter.since - key.lastGivenAt < BACK_AT_ONCE) {
      key.watcher = waiter;
      waiter.nextLook = WATCH_PERIOD;
    } else {
      waiter.nextLook = key.handOver ? lookForRoom(waiter, waiter.since) : WATCH_PERIOD;
    }
    dispatch(key, waiter.since);
  }

  void dequeue(Waiter<C> waiter) {
    SubPool<?, C> key = waiter.key;
    key.waiters.remove(waiter);
    waiters--;
    if (key.watcher == waiter) {
      key.watcher = null;
    }
    if (key.waiters.isEmpty()) {
      waitingKeys.remove(key);
      key.handOver = false;
    }
  }

  /** Called by a waiter whose own timer has run out. */
  void lookAgain(Waiter<C> waiter) {
    long now = pool.now();
    if (waiter.key.watcher != waiter) {
      waiter.nextLook = lookForRoom(waiter, now);
    } else if (now - waiter.since >= LONGEST_OVERTAKING) {
      // Nobody may overtake until it is served, so there is nothing left to watch.
      waiter.nextLook = Limits.NEVER;
    }
    dispatch(waiter.key, now);
  }

  /** The time until a waiter may take room from another key, if that is still to come. */
  private long lookForRoom(Waiter<C> waiter, long now) {
    long left = capacity.patience() - (now - waiter.since);
    return left > 0 && pool.total > waiter.key.slots.length ? left : Limits.NEVER;
  }

  void dispatchReturn(SubPool<?, C> key) {
    long now = pool.now();
    key.lastGiver = Thread.currentThread().getId();
    key.lastGivenAt = now;
    key.usedAt = now;
    dispatch(key, now);
  }

  /** Called when something about a key has changed. */
  void dispatch(SubPool<?, C> key) {
    dispatch(key, pool.now());
  }

  void dispatchAll() {
    long now = pool.now();
    waitingKeys().forEach(key -> serve(key, now));
    findRoom(now);
  }

  private void dispatch(SubPool<?, C> key, long now) {
    if (pool.gated && !pool.suspended) {
      // Another key is short of room, and may have the better claim to what has just come free.
      capacity.yieldToNeediest(key, waitingKeys, now);
    }
    serve(key, now);
    findRoom(now);
  }

  private void serve(SubPool<?, C> key, long now) {
    if (key.waiters.isEmpty()) {
      return;
    }
    if (!key.handOver) {
      key.handOver = true;
    }
    if (pool.suspended) {
      return;
    }
    int active = 0;
    for (Slot<C> slot : key.slots) {
      Waiter<C> first = key.waiters.peek();
      if (first == null) {
        break;
      }
      if (slot.tryLend(first.thread)) {
        first.slot = slot;
        dequeue(first);
        pool.lock.afterUnlock(first::wake);
      }
      active += SlotWord.isBorrowed(slot.word()) ? 1 : 0;
    }
    key.tally.sawActive(active);
    if (active < key.slots.length) {
      validateForWaiters(key, now);
    }
    if (key.watcher != null && !isOverdue(key, now)) {
      key.handOver = false;
    }
  }

  private static boolean isOverdue(SubPool<?, ?> key, long now) {
    long queue = key.waiters.size();
    long perWaiter =
        key.hasBriefLeases() ? NANOS_PER_WAITER_IF_BRIEF : queue * NANOS_PER_WAITER_SQUARED;
    long overtaking = Math.max(SHORTEST_OVERTAKING, queue * perWaiter);
    return now - key.waiters.element().since >= Math.min(overtaking, LONGEST_OVERTAKING);
  }

  private void validateForWaiters(SubPool<?, C> key, long now) {
    int uncovered = Capacity.uncoveredWaiters(key, now);
    // When validations hang, the other idle connections are likely dead too, and a new one is the
    // better bet.
    boolean hanging =
        key.supply.stream().anyMatch(chore -> !chore.addsConnection() && chore.isStalled(now));
    if (hanging && capacity.hasFreePlace() && capacity.mayOpen(key, now)) {
      return;
    }
    for (Slot<C> slot : key.slots) {
      if (slot.isRetiring()) {
        // It may have come back just as it was doomed, with neither side seeing the other.
        pool.closeIfIdle(slot, slot.doomedFor);
      } else if (uncovered > 0
          && (slot.word() & SlotWord.SUSPECT) != 0
          && pool.chores.validateIfIdle(slot)) {
        uncovered--;
      }
    }
  }

  private void findRoom(long now) {
    boolean halted = pool.suspended || pool.closed;
    boolean shortOfRoom = !halted && !capacity.openForWaiters(waitingKeys, now);
    if (shortOfRoom && !pool.gated) {
      // From now on returners report. Look once more for what came back before they could know.
      pool.gated = true;
      shortOfRoom = !capacity.openForWaiters(waitingKeys, now);
    }
    if (pool.gated != (halted || shortOfRoom)) {
      pool.gated = halted || shortOfRoom;
    }
  }

  /** Opens what the key's minimum asks for, from capacity that nobody waits for. */
  void fill(SubPool<?, C> key) {
    long now = pool.now();
    if (pool.gated || pool.closed || !key.live || pool.keys.isUnused(key, now)) {
      return;
    }
    Limits limits = pool.limits;
    int missing = key.minIdle(limits) - (key.slots.length - key.active());
    if (missing > 0 && limits.maxIdle < limits.maxTotal) {
      // What the next tick would close as surplus is not worth opening.
      long borrowed = pool.slots.stream().filter(slot -> SlotWord.isBorrowed(slot.word())).count();
      missing = (int) Math.min(missing, limits.maxIdle - (pool.total - borrowed - key.opening()));
    }
    missing = Math.max(missing, key.stillToOpenInitially);
    if (key.pinned && key.failures > 0) {
      // Keep trying, so that the end of an outage is seen even if nobody borrows.
      missing = Math.max(missing, 1);
    }
    int spare =
        Math.min(limits.maxTotal - pool.total, limits.maxTotalPerKey - key.size() - key.closing);
    missing = Math.min(missing - Capacity.promptOpens(key, now), spare);
    for (; missing > 0 && capacity.mayOpen(key, now); missing--) {
      pool.chores.open(key);
    }
  }

  /** Whether all the key's waiters can be served though no borrower returns anything. */
  boolean canServeWithoutReturns(SubPool<?, C> key) {
    Limits limits = pool.limits;
    long borrowed =
        pool.slots.stream()
            .filter(slot -> SlotWord.isBorrowed(slot.word()) && !slot.yields())
            .count();
    return !pool.suspended
        && borrowed + waiters <= limits.maxTotal
        && (long) key.active() + key.waiters.size() <= limits.maxTotalPerKey;
  }
}
