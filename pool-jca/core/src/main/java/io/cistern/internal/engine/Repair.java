package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes a pool consistent again after an {@code Error} has stopped a thread inside the engine. It
 * rebuilds every count and index from the slots, the tasks and the waiters, and finishes whatever
 * was half done. A repair that is itself stopped can simply begin again.
 */
final class Repair<C> {
  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final IoTasks<C> tasks;
  private final Connections<C> connections;
  private final OpenQueues<C> openQueues;
  private final WaitQueues<C> waitQueues;

  Repair(
      PoolState<?, C> state,
      SubPools<?, C> subPools,
      IoTasks<C> tasks,
      Connections<C> connections,
      OpenQueues<C> openQueues,
      WaitQueues<C> waitQueues) {
    this.state = state;
    this.subPools = subPools;
    this.tasks = tasks;
    this.connections = connections;
    this.openQueues = openQueues;
    this.waitQueues = waitQueues;
  }

  @GuardedBy(HELD)
  void run() {
    openQueues.reset();
    recountWaiters();
    Set<Slot<C>> validating = recountTasks();
    relistSlots();
    for (Slot<C> slot : state.slots.copy()) {
      int slotState = SlotWord.state(slot.word());
      if (slotState == SlotWord.REMOVED) {
        connections.abort(slot, CloseReason.BROKEN);
      } else if (slotState == SlotWord.VALIDATING && !validating.contains(slot)) {
        connections.abortIfValidating(slot, CloseReason.INVALID);
      } else {
        finishLend(slot);
        connections.finishFailedCalls(slot);
      }
    }
  }

  @GuardedBy(HELD)
  private void recountWaiters() {
    int waiters = 0;
    int exempt = 0;
    for (SubPool<?, C> subPool : subPools.all()) {
      for (Waiter<C> waiter : subPool.waiters) {
        if (waiter.abandoned || !waiter.isWaiting()) {
          waitQueues.remove(waiter);
        }
      }
      if (subPool.waiters.isEmpty()) {
        subPool.waitersFirst = false;
      }
      waiters += subPool.waiters.size();
      subPool.exemptWaiters = Math.min(subPool.exemptWaiters, subPool.waiters.size());
      exempt += subPool.exemptWaiters;
    }
    state.waiters = waiters;
    state.exemptWaiters = exempt;
  }

  /** Returns the slots that a task is validating. */
  @GuardedBy(HELD)
  private Set<Slot<C>> recountTasks() {
    state.placesHeldByTasks = 0;
    for (SubPool<?, C> subPool : subPools.all()) {
      subPool.pendingTasks.clear();
      subPool.closing = 0;
    }
    Set<Slot<C>> validating = new HashSet<>();
    for (IoTask<C> task : state.tasks) {
      tasks.count(task, 1);
      if (!task.submitted) {
        tasks.submit(task);
      }
      Slot<C> slot = task.slot();
      if (slot != null && task.holdsPlace()) {
        state.slots.remove(slot);
      } else if (slot != null) {
        validating.add(slot);
      }
    }
    return validating;
  }

  @GuardedBy(HELD)
  private void relistSlots() {
    Map<SubPool<?, C>, List<Slot<C>>> bySubPool = new HashMap<>();
    for (Slot<C> slot : state.slots) {
      bySubPool.computeIfAbsent(slot.subPool, absent -> new ArrayList<>()).add(slot);
    }
    for (SubPool<?, C> subPool : subPools.all()) {
      subPool.setSlots(bySubPool.getOrDefault(subPool, List.of()));
      state.changed(subPool);
    }
  }

  /** The waiter that got this slot may have left without it, or may not have been woken. */
  @GuardedBy(HELD)
  private void finishLend(Slot<C> slot) {
    Waiter<C> waiter = slot.lentTo;
    if (waiter == null || !slot.isHeld(waiter.lease)) {
      return;
    }
    if (waiter.abandoned) {
      connections.takeBack(slot);
    } else {
      state.lock.afterUnlock(waiter::wake);
    }
  }
}
