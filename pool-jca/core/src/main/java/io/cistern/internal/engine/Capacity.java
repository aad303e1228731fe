package io.cistern.internal.engine;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import java.util.Arrays;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides which key gets each place under the cap. Guarded by the pool's lock.
 *
 * <p>The key with the fewest connections comes first, and among equals the one that has waited
 * longest. Moving a place costs a close and a connect, so a key that has connections first waits
 * about as long for one of its own, and never takes from a busy key that has fewer.
 */
final class Capacity<C> {
  /** A connection or a key that has not been used for this long is not in demand. */
  private static final long QUIET = 2 * PoolRuntime.TICK;

  private static final long LEAST_PATIENCE = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long MOST_PATIENCE = TimeUnit.MILLISECONDS.toNanos(50);
  private static final int MOST_OPENS_AT_ONCE = 16;
  private static final int WAITERS_PER_FIRST_OPEN = 12;

  private final KeyedPool<?, C> pool;

  // How many keys are in demand. Counting them is linear, so the count serves for half a tick.
  private int keysInDemand = -1;
  private long keysCountedAt;

  Capacity(KeyedPool<?, C> pool) {
    this.pool = pool;
  }

  /** The waiters for whom no connection is on its way, counting none that is taking too long. */
  static int uncoveredWaiters(SubPool<?, ?> key, long now) {
    int uncovered = key.waiters.size();
    for (Chore chore : key.supply) {
      uncovered -= chore.isStalled(now) ? 0 : 1;
    }
    return uncovered;
  }

  static int promptOpens(SubPool<?, ?> key, long now) {
    int opens = 0;
    for (Chore chore : key.supply) {
      opens += chore.addsConnection() && !chore.isStalled(now) ? 1 : 0;
    }
    return opens;
  }

  long patience() {
    return Math.max(LEAST_PATIENCE, Math.min(MOST_PATIENCE, pool.chores.usualConnectTime()));
  }

  boolean hasFreePlace() {
    return pool.total < pool.limits.maxTotal || pool.limits.grows();
  }

  /**
   * Starts the opens that waiters need. Returns false if one is due and there is no room for it.
   */
  boolean openForWaiters(Set<SubPool<?, C>> waitingKeys, long now) {
    while (true) {
      SubPool<?, C> neediest = neediest(waitingKeys, now);
      if (neediest == null) {
        return true;
      }
      if (hasFreePlace()) {
        pool.chores.open(neediest);
      } else if (!takeIdle(pool.slots, neediest, now)) {
        recallShared(neediest);
        return false;
      }
    }
  }

  /** Lets the neediest key take an idle connection of a key before that key's own waiters do. */
  void yieldToNeediest(SubPool<?, C> key, Set<SubPool<?, C>> waitingKeys, long now) {
    if (!key.waiters.isEmpty() && !hasFreePlace()) {
      SubPool<?, C> neediest = neediest(waitingKeys, now);
      if (neediest != null && neediest != key) {
        takeIdle(Arrays.asList(key.slots), neediest, now);
      }
    }
  }

  /** Whether a key may start another open, if there is a place for it. */
  boolean mayOpen(SubPool<?, C> key, long now) {
    Limits limits = pool.limits;
    if (key.size() + key.closing >= limits.maxTotalPerKey && !limits.grows()) {
      return false;
    }
    int prompt = promptOpens(key, now);
    if (key.failures > 0 && (prompt > 0 || now - key.retryAt < 0)) {
      return false;
    }
    return prompt < Math.min(MOST_OPENS_AT_ONCE, opensWorthStarting(key, now))
        && (key.pinned || leavesOpensToOthers(key, limits));
  }

  /**
   * A burst is often over before a further round of opens would end, so a key starts with few and
   * doubles, unless the connections that it has got leave its queue standing.
   */
  private int opensWorthStarting(SubPool<?, C> key, long now) {
    boolean standing =
        key.slots.length > 0
            && !key.waiters.isEmpty()
            && now - since(key) >= pool.chores.usualConnectTime() + MOST_PATIENCE;
    return standing
        ? MOST_OPENS_AT_ONCE
        : Math.max(Math.max(2, key.slots.length), key.waiters.size() / WAITERS_PER_FIRST_OPEN);
  }

  /** An unreachable tenant, or all of them together, may hang on only part of the cap. */
  private boolean leavesOpensToOthers(SubPool<?, C> key, Limits limits) {
    int share = Math.max(limits.maxTotal > 2 ? 2 : 1, limits.maxTotal / 4);
    return key.opening() < share && (key.failures == 0 || pool.chores.retriesUnderWay() < share);
  }

  private @Nullable SubPool<?, C> neediest(Set<SubPool<?, C>> waitingKeys, long now) {
    boolean free = hasFreePlace();
    SubPool<?, C> neediest = null;
    int lowestRank = Integer.MAX_VALUE;
    for (SubPool<?, C> key : waitingKeys) {
      int size = key.size();
      if (!free && (size + key.closing >= pool.total || !isDue(key, size, now))) {
        continue;
      }
      int rank = rank(key, size, now);
      boolean ahead =
          neediest == null
              || rank < lowestRank
              || (rank == lowestRank && since(key) - since(neediest) < 0);
      if (ahead
          && uncoveredWaiters(key, now) > 0
          && mayOpen(key, now)
          && leavesReserve(key, size, now)) {
        neediest = key;
        lowestRank = rank;
      }
    }
    return neediest;
  }

  private boolean isDue(SubPool<?, C> key, int size, long now) {
    return size == 0 || !pool.limits.blocks() || now - since(key) >= patience();
  }

  /** A key whose only connection does not come back may need a second before it can finish. */
  private static int rank(SubPool<?, ?> key, int size, long now) {
    return size == 1 && now - since(key) >= QUIET ? 0 : size;
  }

  private static long since(SubPool<?, ?> key) {
    return key.waiters.element().since;
  }

  /**
   * A key leaves a place for each other key in demand, up to half the cap. Borrowed connections
   * cannot be taken back, so this is what keeps a slow tenant from holding them all.
   */
  private boolean leavesReserve(SubPool<?, C> key, int size, long now) {
    Limits limits = pool.limits;
    int half = limits.maxTotal / 2;
    if (size < limits.maxTotal - half || !limits.blocks() || pool.keys.all().size() == 1) {
      return true;
    }
    if (keysInDemand < 0 || now - keysCountedAt >= PoolRuntime.TICK / 2) {
      keysInDemand =
          (int)
              pool.keys.all().stream()
                  .filter(other -> isInDemand(other, now))
                  .limit(half + 1L)
                  .count();
      keysCountedAt = now;
    }
    int others = keysInDemand - (isInDemand(key, now) ? 1 : 0);
    return size < limits.maxTotal - Math.min(half, others);
  }

  private static boolean isInDemand(SubPool<?, ?> key, long now) {
    return !key.waiters.isEmpty() || now - key.usedAt < QUIET;
  }

  /** Closes the least recently used connection that the key may take, to open its own after. */
  private boolean takeIdle(Collection<Slot<C>> candidates, SubPool<?, C> taker, long now) {
    while (true) {
      Slot<C> oldest = null;
      for (Slot<C> slot : candidates) {
        if (slot.key != taker
            && SlotWord.state(slot.observe(now)) == SlotWord.IDLE
            && (oldest == null || slot.changedAfter - oldest.changedAfter < 0)
            && mayTake(slot, taker, now)) {
          oldest = slot;
        }
      }
      if (oldest == null) {
        return false;
      }
      if (oldest.move(SlotWord.IDLE, SlotWord.GONE, 0)) {
        pool.remove(oldest, CloseReason.REBALANCED);
        pool.chores.close(oldest, CloseReason.REBALANCED, taker);
        return true;
      }
    }
  }

  private boolean mayTake(Slot<C> slot, SubPool<?, C> taker, long now) {
    SubPool<?, C> owner = slot.key;
    int ownerSize = owner.size();
    int takerSize = taker.size();
    if (owner.waiters.isEmpty()) {
      return ownerSize > rank(taker, takerSize, now)
          || now - slot.changedAfter >= QUIET
          || !pool.limits.blocks();
    }
    return ownerSize > takerSize + 1
        || (ownerSize > takerSize && since(owner) - since(taker) >= patience());
  }

  /** A shared connection never comes back by itself, so ask for one if the key has nothing else. */
  private void recallShared(SubPool<?, C> taker) {
    if (taker.size() > 0 && pool.now() - since(taker) < QUIET) {
      return;
    }
    Slot<C> oldest = null;
    for (Slot<C> slot : pool.slots) {
      if (slot.key != taker && slot.yields()) {
        if (slot.recalledLease == slot.lease()) {
          return;
        }
        oldest = oldest == null || slot.usedBefore - oldest.usedBefore < 0 ? slot : oldest;
      }
    }
    if (oldest != null) {
      pool.recall(oldest);
    }
  }
}
