package io.cistern.internal.engine;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Does all that depends on time, ten times a second, under the pool's lock and without I/O. A tick
 * visits each connection, but the keys that have none only once a second.
 */
final class Housekeeper<K, C> {
  private static final long KEY_SWEEP_PERIOD = TimeUnit.SECONDS.toNanos(1);

  private final KeyedPool<K, C> pool;
  private long evictedAt;
  private long sweptKeysAt;

  Housekeeper(KeyedPool<K, C> pool, long now) {
    this.pool = pool;
    evictedAt = now;
    sweptKeysAt = now;
  }

  void tick() {
    long now = pool.now();
    Limits limits = pool.limits;
    pool.chores.expire(now);
    int active = 0;
    for (Slot<C> slot : List.copyOf(pool.slots)) {
      active += visit(slot, limits, now) ? 1 : 0;
    }
    pool.tally.sawActive(active);
    List<SubPool<?, C>> keys = pool.keys.withConnections();
    if (now - evictedAt >= limits.evictionPeriod) {
      evictedAt = now;
      pool.evictor.evict(keys);
    }
    pool.evictor.trimIdle(keys, now);
    pool.dispatcher.dispatchAll();
    wakeOverdueWaiters(now);
    for (SubPool<?, C> key : keys) {
      if (key.usedAt == now && key.slots.length > 1) {
        key.forgetHints();
        key.tally.sawActive(key.active());
      }
      if (limits.minIdlePerKey > 0) {
        pool.dispatcher.fill(key);
      }
    }
    pool.keys.pinned().forEach(pool.dispatcher::fill);
    if (now - sweptKeysAt >= KEY_SWEEP_PERIOD) {
      sweptKeysAt = now;
      sweepKeys(limits, now);
    }
  }

  private void sweepKeys(Limits limits, long now) {
    for (SubPool<K, C> key : pool.keys.all()) {
      pool.keys.retireIfUnused(key, now);
      if (limits.minIdlePerKey > 0) {
        pool.dispatcher.fill(key);
      }
    }
  }

  /** Waiters keep their own deadlines, but cannot know when a replaced clock passes one. */
  private void wakeOverdueWaiters(long now) {
    for (SubPool<?, C> key : pool.dispatcher.waitingKeys()) {
      key.waiters.stream()
          .takeWhile(waiter -> now - waiter.since >= waiter.maxWait)
          .forEach(waiter -> pool.lock.afterUnlock(waiter::wake));
    }
  }

  /** Looks after one connection, and tells whether it is borrowed. */
  private boolean visit(Slot<C> slot, Limits limits, long now) {
    if (slot.failedLease >= 0 && pool.revoke(slot, slot.failedLease, CloseReason.BROKEN)) {
      return false;
    }
    long word = slot.observe(now);
    if (now - slot.openedAt >= limits.lifetime * slot.jitter
        && !slot.isRetiring()
        && (slot.yields() || !slot.isShared())) {
      pool.doom(slot, CloseReason.LIFETIME);
    }
    if ((word & SlotWord.SAMPLE) == 0) {
      slot.raise(SlotWord.SAMPLE);
      word |= SlotWord.SAMPLE;
    }
    switch (SlotWord.state(word)) {
      case SlotWord.IDLE -> visitIdle(slot, word, limits, now);
      case SlotWord.LENT -> visitLent(slot, word & ~SlotWord.FLAGS, limits, now);
      case SlotWord.RESETTING -> {
        if (now - slot.changedBefore - limits.validationTimeout
            >= pool.connector.resetAllowanceNanos(slot.connection())) {
          pool.revoke(slot, word & ~SlotWord.FLAGS, CloseReason.UNCLEAN);
        }
      }
      default -> {}
    }
    return SlotWord.isBorrowed(word);
  }

  private void visitIdle(Slot<C> slot, long word, Limits limits, long now) {
    long silent = Math.min(now - slot.changedAfter, now - slot.validatedAt);
    if (slot.isRetiring()) {
      // It was doomed just as it came back, and neither side saw the other.
      pool.closeIfIdle(slot, slot.doomedFor);
    } else if (silent >= limits.keepalive * slot.jitter) {
      pool.chores.validateIfIdle(slot);
    } else if (silent + PoolRuntime.TICK >= limits.validateAfterIdle
        && slot.swap(word, word | SlotWord.SUSPECT)) {
      // Nobody can borrow it before the lock is free, so this cannot erase a new borrower's marks.
      slot.holder = null;
      slot.borrowedAt = null;
      slot.note = null;
    }
  }

  private void visitLent(Slot<C> slot, long lease, Limits limits, long now) {
    if (slot.isShared()) {
      if (slot.usedBefore == now || !slot.yields()) {
        slot.key.usedAt = now;
      } else if (now - slot.usedBefore >= Math.min(limits.softIdleTime, limits.keyIdleTime)) {
        pool.recall(slot);
      }
      return;
    }
    boolean reclaim =
        limits.reclaimAlways || (limits.reclaimForWaiters && pool.dispatcher.waiters() > 0);
    if (reclaim && now - slot.usedBefore >= limits.abandonedAfter && slot.currentNote() == null) {
      if (pool.revoke(slot, lease, CloseReason.ABANDONED)) {
        reportLeak(slot, lease, now, "was abandoned and has been reclaimed");
      }
    } else if (now - slot.changedBefore >= limits.leakThreshold && slot.reportedLease != lease) {
      reportLeak(slot, lease, now, "may have leaked");
    }
  }

  private void reportLeak(Slot<C> slot, long lease, long now, String verdict) {
    if (slot.reportedLease != lease) {
      slot.reportedLease = lease;
      pool.statistics.leaks.increment();
    }
    String message =
        pool.view().nameOf(slot.key)
            + ": connection "
            + slot.id
            + " "
            + verdict
            + ". It is held by "
            + PoolView.holderOf(slot, now);
    Thread holder = slot.holder;
    Throwable borrowedAt = slot.borrowedAt;
    pool.tell(
        listener ->
            listener.leak(
                slot.key.label(), message, borrowedAt != null ? borrowedAt : stackOf(holder)));
  }

  private static Throwable stackOf(@Nullable Thread holder) {
    Throwable stack =
        new Throwable(
            "The thread that borrowed it is here now. Set logAbandoned to see where it borrowed");
    stack.setStackTrace(holder == null ? new StackTraceElement[0] : holder.getStackTrace());
    return stack;
  }
}
