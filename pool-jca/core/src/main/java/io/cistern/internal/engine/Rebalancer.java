package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.engine.ConnectBudget.Reach;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Moves places under the cap from one key to another. A move costs a close and a connect. A key
 * that has connections therefore first waits about that long for a connection of its own, and never
 * takes from a busy key that has fewer connections.
 */
final class Rebalancer<C> {
  static final long LONGEST_DELAY = TimeUnit.MILLISECONDS.toNanos(50);

  private static final long SHORTEST_DELAY = TimeUnit.MILLISECONDS.toNanos(1);

  /** A connection or a key that has not been used for this long is not in demand. */
  private static final long QUIET = 2 * PoolRuntime.TICK;

  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final Connections<C> connections;

  /** Finding the keys in demand visits every place, so the answer serves for half a tick. */
  @GuardedBy(HELD)
  private @Nullable Set<SubPool<?, C>> inDemand;

  @GuardedBy(HELD)
  private long inDemandAt;

  Rebalancer(PoolState<?, C> state, SubPools<?, C> subPools, Connections<C> connections) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
  }

  /** How long a key that has connections waits before it takes a place from another key. */
  @GuardedBy(HELD)
  long delay() {
    return Math.max(SHORTEST_DELAY, Math.min(LONGEST_DELAY, state.usualConnectTime));
  }

  @GuardedBy(HELD)
  boolean isDue(SubPool<?, C> taker, long now) {
    return taker.size() == 0
        || !state.limits.blocks()
        || now - taker.waitingSince() >= delay()
        || connections.stalledValidation(now) != null;
  }

  /**
   * A lower rank has the better claim. A key whose only connection does not come back may need a
   * second connection before it can finish.
   */
  @GuardedBy(HELD)
  int rank(SubPool<?, C> taker, long now) {
    int size = taker.size();
    return size == 1 && now - taker.waitingSince() >= QUIET ? 0 : size;
  }

  /**
   * A key leaves a place for each other key in demand, up to half the cap. Borrowed connections
   * cannot be taken back, so only this reserve keeps a slow tenant from holding them all.
   */
  @GuardedBy(HELD)
  boolean leavesReserve(SubPool<?, C> taker, long now) {
    Limits limits = state.limits;
    int size = taker.size();
    int cap = state.serverLimit.capFor(taker, now);
    int half = cap / 2;
    if (size < Math.max(1, cap - half) || !limits.blocks() || subPools.all().size() == 1) {
      return true;
    }
    if (inDemand == null || now - inDemandAt >= PoolRuntime.TICK / 2) {
      inDemand = findKeysInDemand(now);
      inDemandAt = now;
    }
    int others = inDemand.size() - (inDemand.contains(taker) ? 1 : 0);
    return size < cap - Math.min(half, others);
  }

  /** Reserves the place of a connection whose validation hangs, which is no loss to its key. */
  @GuardedBy(HELD)
  boolean takeStalled(SubPool<?, C> taker, @Nullable ConnectBudget budget, long now) {
    return connections.abortStalledValidation(taker, budget, now);
  }

  /** Closes the least recently used connection that a key may take, and reserves its place. */
  @GuardedBy(HELD)
  boolean takeIdle(
      Iterable<Slot<C>> candidates,
      SubPool<?, C> taker,
      @Nullable ConnectBudget budget,
      Reach reach,
      long now) {
    while (true) {
      Slot<C> oldest = null;
      for (Slot<C> slot : candidates) {
        if (slot.subPool != taker
            && SlotWord.state(slot.observe(now)) == SlotWord.IDLE
            && (oldest == null || slot.changedAfter - oldest.changedAfter < 0)
            && isWithin(reach, slot, now)
            && mayTake(slot, taker, now)) {
          oldest = slot;
        }
      }
      if (oldest == null) {
        return false;
      }
      if (connections.closeIfIdle(oldest, CloseReason.REBALANCED, taker, budget)) {
        state.serverLimit.placeTakenFrom(oldest.subPool, now);
        return true;
      }
    }
  }

  /**
   * A shared connection never comes back by itself, so a key that has nothing else asks for one.
   */
  @GuardedBy(HELD)
  void recallShared(SubPool<?, C> taker, long now) {
    if (taker.size() > 0 && now - taker.waitingSince() < QUIET) {
      return;
    }
    Slot<C> oldest = null;
    for (Slot<C> slot : state.slots) {
      if (slot.subPool != taker && slot.yields()) {
        if (slot.recalledLease == slot.lease()) {
          return;
        }
        oldest = oldest == null || slot.usedBefore - oldest.usedBefore < 0 ? slot : oldest;
      }
    }
    if (oldest != null) {
      connections.recall(oldest);
    }
  }

  /** Only keys that hold a place and have connected count, so failing keys reserve nothing. */
  @GuardedBy(HELD)
  private Set<SubPool<?, C>> findKeysInDemand(long now) {
    Set<SubPool<?, C>> found = new HashSet<>();
    for (Slot<C> slot : state.slots) {
      if ((!slot.subPool.waiters.isEmpty() || now - slot.subPool.usedAt < QUIET)
          && !slot.subPool.hangs(now)) {
        found.add(slot.subPool);
      }
    }
    for (IoTask<C> task : state.tasks) {
      if (task.beneficiary != null && task.beneficiary.hasConnected && !task.isStalled(now)) {
        found.add(task.beneficiary);
      }
    }
    return found;
  }

  @GuardedBy(HELD)
  private boolean isWithin(Reach reach, Slot<C> slot, long now) {
    long idleTime = now - slot.changedBefore;
    return reach == Reach.ANY_IDLE
        || idleTime >= state.limits.connectTimeout
        || (reach == Reach.NOT_BUSY && now - slot.subPool.busyAt >= QUIET);
  }

  @GuardedBy(HELD)
  private boolean mayTake(Slot<C> slot, SubPool<?, C> taker, long now) {
    SubPool<?, C> owner = slot.subPool;
    int ownerSize = owner.size();
    int takerSize = taker.size();
    if (ownerSize > takerSize + 1) {
      return true;
    }
    // Any other move from a key in use would soon be undone, so it needs a longer wait.
    if (owner.waiters.isEmpty()) {
      return (ownerSize > rank(taker, now)
              && (takerSize == 0 || now - taker.waitingSince() >= QUIET))
          || now - slot.changedAfter >= QUIET
          || !state.limits.blocks();
    }
    long headStart = owner.waitingSince() - taker.waitingSince();
    return ownerSize > takerSize && headStart >= (takerSize == 0 ? delay() : QUIET);
  }
}
