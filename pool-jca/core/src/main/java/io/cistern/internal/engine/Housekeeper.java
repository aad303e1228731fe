package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Does all that depends on time, ten times a second, under the pool's lock and without I/O. A tick
 * visits each connection and each task, but visits the keys that have neither only once a second. A
 * pool at rest, whose next borrow must take the lock, is left alone until something is due.
 */
final class Housekeeper<K, C> {
  private static final long KEY_SWEEP_PERIOD = TimeUnit.SECONDS.toNanos(1);

  private final PoolState<K, C> state;
  private final SubPools<K, C> subPools;
  private final IoTasks<C> tasks;
  private final Connections<C> connections;
  private final Evictor<C> evictor;
  private final CapacityAllocator<C> allocator;
  private final Dispatcher<C> dispatcher;
  private final HealthCheck<K, C> healthCheck;

  private volatile long restsUntil;

  @GuardedBy(HELD)
  private long evictedAt;

  @GuardedBy(HELD)
  private long sweptKeysAt;

  Housekeeper(
      PoolState<K, C> state,
      SubPools<K, C> subPools,
      IoTasks<C> tasks,
      Connections<C> connections,
      Evictor<C> evictor,
      CapacityAllocator<C> allocator,
      Dispatcher<C> dispatcher,
      HealthCheck<K, C> healthCheck) {
    this.state = state;
    this.subPools = subPools;
    this.tasks = tasks;
    this.connections = connections;
    this.evictor = evictor;
    this.allocator = allocator;
    this.dispatcher = dispatcher;
    this.healthCheck = healthCheck;
    evictedAt = state.now();
    sweptKeysAt = evictedAt;
  }

  /** Whether no tick has anything to do for this many nanoseconds. It takes no lock. */
  boolean restsFor(long nanos) {
    return state.atRest && !state.lock.needsRepair && restsUntil - state.now() > nanos;
  }

  @GuardedBy(HELD)
  void tick() {
    long now = state.now();
    Limits limits = state.limits;
    tasks.expire(now);
    for (Slot<C> slot : state.slots) {
      visit(slot, limits, now);
    }
    state.counters.sawActive(state.active());
    Set<SubPool<?, C>> connected = subPools.withConnections();
    if (now - evictedAt >= limits.evictionPeriod) {
      evictedAt = now;
      evictor.evict(connected);
    }
    evictor.trimIdle(connected, now);
    for (SubPool<?, C> subPool : connected) {
      if (!subPool.waiters.isEmpty()) {
        state.changed(subPool);
      }
      if (subPool.usedAt == now && subPool.slots.length > 1) {
        subPool.forgetHints();
        subPool.sawActive(subPool.active());
      }
    }
    dispatcher.dispatch(now);
    if (state.waiters > 0 && !state.runtime.usesSystemClock()) {
      wakeOverdueWaiters(now);
    }
    if (limits.minIdlePerKey > 0) {
      fill(connected, now);
    }
    fill(subPools.pinned(), now);
    if (now - sweptKeysAt >= KEY_SWEEP_PERIOD) {
      sweptKeysAt = now;
      sweepKeys(limits, now);
    }
    healthCheck.tick(now);
    long rest = Math.min(timeToRest(limits, now), healthCheck.timeToRest(now));
    restsUntil = now + rest;
    if (rest > 0) {
      state.atRest = true;
    } else {
      state.endRest();
    }
  }

  @GuardedBy(HELD)
  private void fill(Collection<? extends SubPool<?, C>> chosen, long now) {
    for (SubPool<?, C> subPool : chosen) {
      allocator.fill(subPool, now);
    }
  }

  @GuardedBy(HELD)
  private void sweepKeys(Limits limits, long now) {
    for (SubPool<K, C> subPool : subPools.all()) {
      subPools.retireIfUnused(subPool, now);
    }
    if (limits.minIdlePerKey > 0) {
      fill(subPools.all(), now);
    }
    subPools.forgetOldRefusals(now);
  }

  /** The time until a tick next has work, provided that nobody uses the pool. */
  @GuardedBy(HELD)
  private long timeToRest(Limits limits, long now) {
    if (state.waiters > 0 || !state.tasks.isEmpty() || subPools.inOutage() > 0) {
      return 0;
    }
    long rest = limits.evictionPeriod - (now - evictedAt);
    if (subPools.needsSweeps()) {
      rest = Math.min(rest, KEY_SWEEP_PERIOD - (now - sweptKeysAt));
    }
    for (Slot<C> slot : state.slots) {
      long word = slot.word();
      if (!slot.isIdle() || (word & SlotWord.SUSPECT) == 0 || slot.holder != null) {
        return 0;
      }
      rest = Math.min(rest, (long) (limits.lifetime * slot.jitter) - (now - slot.openedAt));
      rest = Math.min(rest, (long) (limits.keepalive * slot.jitter) - silence(slot, now));
    }
    return rest;
  }

  /** Waiters keep their own deadlines, but cannot know when a replaced clock passes a deadline. */
  @GuardedBy(HELD)
  private void wakeOverdueWaiters(long now) {
    for (SubPool<?, C> subPool : subPools.all()) {
      for (Waiter<C> waiter : subPool.waiters) {
        if (now - waiter.since < waiter.maxWait) {
          break;
        }
        state.lock.afterUnlock(waiter::wake);
      }
    }
  }

  @GuardedBy(HELD)
  private void visit(Slot<C> slot, Limits limits, long now) {
    connections.finishFailedCalls(slot);
    long word = slot.observe(now);
    if (now - slot.openedAt >= limits.lifetime * slot.jitter
        && !slot.isRetiring()
        && (slot.yields() || !slot.isShared())) {
      connections.retire(slot, CloseReason.LIFETIME);
    }
    if ((word & SlotWord.SAMPLE) == 0) {
      slot.raise(SlotWord.SAMPLE);
      word |= SlotWord.SAMPLE;
    }
    if (SlotWord.isBorrowed(word)) {
      slot.aliveAt = now;
    }
    switch (SlotWord.state(word)) {
      case SlotWord.IDLE -> visitIdle(slot, word, limits, now);
      case SlotWord.LENT -> visitLent(slot, word & ~SlotWord.FLAGS, limits, now);
      case SlotWord.RESETTING -> {
        if (now - slot.changedBefore - limits.validationTimeout
            >= state.connector.resetAllowanceNanos(slot.connection())) {
          connections.revoke(slot, word & ~SlotWord.FLAGS, CloseReason.UNCLEAN);
        }
      }
      default -> {}
    }
  }

  @GuardedBy(HELD)
  private long silence(Slot<C> slot, long now) {
    return Math.min(now - slot.changedAfter, now - slot.validatedAt);
  }

  @GuardedBy(HELD)
  private void visitIdle(Slot<C> slot, long word, Limits limits, long now) {
    long silence = silence(slot, now);
    if (slot.isRetiring()) {
      // The slot came back just as it was retired, and neither side saw the other.
      connections.closeIfIdle(slot, slot.retiringFor);
    } else if (silence >= limits.keepalive * slot.jitter) {
      connections.validateIfIdle(slot);
    } else if (silence + PoolRuntime.TICK >= limits.validateAfterIdle
        && slot.swap(word, word | SlotWord.SUSPECT)) {
      // Nobody can borrow the slot before the lock is free, so no new borrower's marks are erased.
      slot.holder = null;
      slot.lentTo = null;
      slot.borrowedAt = null;
      slot.leaseInfo = null;
    }
  }

  @GuardedBy(HELD)
  private void visitLent(Slot<C> slot, long lease, Limits limits, long now) {
    if (slot.isShared()) {
      if (slot.usedBefore == now || !slot.yields()) {
        slot.subPool.usedAt = now;
      } else if (now - slot.usedBefore >= Math.min(limits.softIdleTime, limits.keyIdleTime)) {
        connections.recall(slot);
      }
      return;
    }
    ActivitySampler.sample(slot, now);
    boolean reclaim = limits.reclaimAlways || (limits.reclaimForWaiters && state.waiters > 0);
    if (reclaim
        && now - slot.usedBefore >= limits.abandonedAfter
        && slot.currentLeaseInfo() == null) {
      if (connections.revoke(slot, lease, CloseReason.ABANDONED)) {
        reportLeak(slot, lease, now, "was abandoned and has been reclaimed");
      }
    } else if (now - slot.changedBefore >= limits.leakThreshold && slot.reportedLease != lease) {
      reportLeak(slot, lease, now, "may have leaked");
    }
  }

  @GuardedBy(HELD)
  private void reportLeak(Slot<C> slot, long lease, long now, String verdict) {
    if (slot.reportedLease != lease) {
      slot.reportedLease = lease;
      state.statistics.leaks.increment();
    }
    String label = slot.subPool.label();
    String message =
        Texts.nameOf(state.name, label)
            + ": connection "
            + slot.id
            + " "
            + verdict
            + ". It is held by "
            + Occupancy.holderOf(slot, now);
    Thread holder = slot.holder;
    Throwable borrowedAt = slot.borrowedAt;
    state.tell(
        listener ->
            listener.leak(label, message, borrowedAt != null ? borrowedAt : stackOf(holder)));
  }

  static Throwable stackOf(@Nullable Thread holder) {
    Throwable stack =
        new Throwable(
            "The thread that borrowed it is here now. Set logAbandoned to see where it borrowed");
    stack.setStackTrace(holder == null ? new StackTraceElement[0] : holder.getStackTrace());
    return stack;
  }
}
