package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Closes the connections that a pool no longer needs. Guarded by the pool's lock. */
final class Evictor<K, C> {
  private final KeyedPool<K, C> pool;

  Evictor(KeyedPool<K, C> pool) {
    this.pool = pool;
  }

  /** One eviction run over some keys. Returns how many connections it closes. */
  int evict(List<SubPool<?, C>> keys) {
    long now = pool.now();
    Limits limits = pool.limits;
    int evicted = 0;
    List<Slot<C>> kept = new ArrayList<>();
    for (SubPool<?, C> key : keys) {
      List<Slot<C>> idle = longestIdleFirst(Arrays.asList(key.slots), now);
      int spare = idle.size() - key.minIdle(limits);
      for (Slot<C> slot : idle) {
        long idleTime = now - slot.changedAfter;
        boolean stale =
            idleTime >= limits.hardIdleTime || (idleTime >= limits.softIdleTime && spare > 0);
        if (stale && pool.closeIfIdle(slot, CloseReason.IDLE)) {
          evicted++;
          spare--;
        } else {
          kept.add(slot);
        }
      }
    }
    if (limits.testWhileIdle) {
      int tests = limits.testsPerEviction;
      kept.stream()
          .sorted(Comparator.comparingLong(slot -> slot.validatedAt - now))
          .limit(tests >= 0 ? tests : (long) Math.ceil(kept.size() / -(double) tests))
          .forEach(pool.chores::validateIfIdle);
    }
    return evicted;
  }

  /** Closes the idle connections beyond the idle limits, and those that a growing pool added. */
  void trimIdle(List<SubPool<?, C>> keys, long now) {
    Limits limits = pool.limits;
    for (SubPool<?, C> key : keys) {
      if (key.slots.length > Math.min(limits.maxIdlePerKey, limits.maxTotalPerKey)) {
        trimIdle(Arrays.asList(key.slots), limits.maxIdlePerKey, limits.maxTotalPerKey, now);
      }
    }
    if (pool.slots.size() > Math.min(limits.maxIdle, limits.maxTotal)) {
      trimIdle(pool.slots, limits.maxIdle, limits.maxTotal, now);
    }
  }

  private void trimIdle(Collection<Slot<C>> slots, int maxIdle, int maxTotal, long now) {
    List<Slot<C>> idle = longestIdleFirst(slots, now);
    int surplus = Math.max(idle.size() - maxIdle, slots.size() - maxTotal);
    idle.stream()
        .limit(Math.max(0, surplus))
        .forEach(slot -> pool.closeIfIdle(slot, CloseReason.SURPLUS));
  }

  /**
   * After a cap was lowered: closes idle connections now, and borrowed ones when they come back.
   */
  void shrinkToCaps() {
    Limits limits = pool.limits;
    if (!limits.grows()) {
      pool.keys
          .withConnections()
          .forEach(key -> shrink(Arrays.asList(key.slots), limits.maxTotalPerKey));
      shrink(pool.slots, limits.maxTotal);
    }
  }

  private void shrink(Collection<Slot<C>> slots, int cap) {
    List<Slot<C>> idle = new ArrayList<>();
    List<Slot<C>> others = new ArrayList<>();
    slots.stream()
        .filter(slot -> !slot.isRetiring())
        .forEach(slot -> (slot.isIdle() ? idle : others).add(slot));
    Stream.concat(idle.stream(), others.stream())
        .limit(Math.max(0, idle.size() + others.size() - cap))
        .forEach(slot -> pool.doom(slot, CloseReason.SURPLUS));
  }

  private List<Slot<C>> longestIdleFirst(Collection<Slot<C>> slots, long now) {
    return slots.stream()
        .filter(
            slot ->
                SlotWord.state(slot.observe(now)) == SlotWord.IDLE && slot.key.waiters.isEmpty())
        .sorted(Comparator.comparingLong(slot -> slot.changedAfter - now))
        .toList();
  }
}
