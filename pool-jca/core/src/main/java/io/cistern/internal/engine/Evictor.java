package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Closes the connections that a pool no longer needs. */
final class Evictor<C> {
  /** An idle slot, with the times that order it. */
  private record Idle<C>(Slot<C> slot, long idleTime, long sinceValidation) {}

  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final Connections<C> connections;

  Evictor(PoolState<?, C> state, SubPools<?, C> subPools, Connections<C> connections) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
  }

  /** Runs one eviction over some keys, and returns how many connections it closes. */
  @GuardedBy(HELD)
  int evict(Collection<SubPool<?, C>> chosen) {
    long now = state.now();
    Limits limits = state.limits;
    int evicted = 0;
    List<Idle<C>> kept = new ArrayList<>();
    for (SubPool<?, C> subPool : chosen) {
      List<Idle<C>> idle = longestIdleFirst(Arrays.asList(subPool.slots), now);
      int spare = idle.size() - subPool.minIdle(limits);
      for (Idle<C> each : idle) {
        long time = each.idleTime();
        boolean stale = time >= limits.hardIdleTime || (time >= limits.softIdleTime && spare > 0);
        if (stale && connections.closeIfIdle(each.slot(), CloseReason.IDLE)) {
          evicted++;
          spare--;
        } else {
          kept.add(each);
        }
      }
    }
    if (limits.testWhileIdle) {
      int setting = limits.testsPerEviction;
      int tests = setting >= 0 ? setting : (int) Math.ceil(kept.size() / -(double) setting);
      kept.sort(Comparator.comparingLong(each -> -each.sinceValidation()));
      for (Idle<C> each : kept.subList(0, Math.min(tests, kept.size()))) {
        connections.validateIfIdle(each.slot());
      }
    }
    return evicted;
  }

  /** Closes the idle connections beyond the idle limits, and those that a growing pool added. */
  @GuardedBy(HELD)
  void trimIdle(Collection<SubPool<?, C>> chosen, long now) {
    Limits limits = state.limits;
    for (SubPool<?, C> subPool : chosen) {
      if (subPool.slots.length > Math.min(limits.maxIdlePerKey, limits.maxTotalPerKey)) {
        trimIdle(Arrays.asList(subPool.slots), limits.maxIdlePerKey, limits.maxTotalPerKey, now);
      }
    }
    if (state.slots.size() > Math.min(limits.maxIdle, limits.maxTotal)) {
      trimIdle(state.slots.copy(), limits.maxIdle, limits.maxTotal, now);
    }
  }

  @GuardedBy(HELD)
  private void trimIdle(List<Slot<C>> slots, int maxIdle, int maxTotal, long now) {
    List<Idle<C>> idle = longestIdleFirst(slots, now);
    int surplus = Math.max(idle.size() - maxIdle, slots.size() - maxTotal);
    for (int i = 0; i < Math.min(surplus, idle.size()); i++) {
      connections.closeIfIdle(idle.get(i).slot(), CloseReason.SURPLUS);
    }
  }

  /** Applies a lowered cap: idle connections close now, and borrowed ones when they come back. */
  @GuardedBy(HELD)
  void shrinkToCaps() {
    Limits limits = state.limits;
    if (!limits.grows()) {
      for (SubPool<?, C> subPool : subPools.withConnections()) {
        shrink(Arrays.asList(subPool.slots), limits.maxTotalPerKey);
      }
      shrink(state.slots, limits.maxTotal);
    }
  }

  @GuardedBy(HELD)
  private void shrink(Iterable<Slot<C>> slots, int cap) {
    List<Slot<C>> idleFirst = new ArrayList<>();
    List<Slot<C>> others = new ArrayList<>();
    for (Slot<C> slot : slots) {
      if (!slot.isRetiring()) {
        (slot.isIdle() ? idleFirst : others).add(slot);
      }
    }
    idleFirst.addAll(others);
    int surplus = Math.max(0, idleFirst.size() - cap);
    connections.retireAll(idleFirst.subList(0, surplus), CloseReason.SURPLUS);
  }

  @GuardedBy(HELD)
  private List<Idle<C>> longestIdleFirst(List<Slot<C>> slots, long now) {
    List<Idle<C>> idle = new ArrayList<>();
    for (Slot<C> slot : slots) {
      if (SlotWord.state(slot.observe(now)) == SlotWord.IDLE && slot.subPool.waiters.isEmpty()) {
        idle.add(new Idle<>(slot, now - slot.changedAfter, now - slot.validatedAt));
      }
    }
    idle.sort(Comparator.comparingLong(each -> -each.idleTime()));
    return idle;
  }
}
