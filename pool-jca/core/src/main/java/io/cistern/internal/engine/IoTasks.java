package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs a pool's {@link IoTask}s on workers, counts them, and keeps their time limits.
 *
 * <p>Each task under way stands for one place under the cap, so the cap also bounds the workers. A
 * task that outlives its limit gives its place back. At most {@link #MOST_OVERDUE} such tasks may
 * still be running; further tasks keep their places, and so cannot be followed by yet more.
 */
final class IoTasks<C> {
  static final int MOST_OVERDUE = 32;

  private static final long SHORTEST_STALL = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LONGEST_FIRST_STALL = TimeUnit.SECONDS.toNanos(2);

  private final PoolState<?, C> state;

  IoTasks(PoolState<?, C> state) {
    this.state = state;
  }

  /** A pool's first login also loads the driver's classes, and so is given longer. */
  @GuardedBy(HELD)
  long stallTimeout() {
    boolean first = state.usualConnectTime == 0;
    return Math.max(
        SHORTEST_STALL,
        first
            ? Math.min(LONGEST_FIRST_STALL, state.limits.maxWait / 4)
            : 3 * state.usualConnectTime);
  }

  @GuardedBy(HELD)
  void start(IoTask<C> task) {
    state.tasks.add(task);
    count(task, 1);
    submit(task);
  }

  @GuardedBy(HELD)
  void submit(IoTask<C> task) {
    state.lock.afterUnlock(() -> state.runtime.execute(() -> perform(task)));
    task.submitted = true;
  }

  /** Enters a task under way in the counts of the pool, its keys and its budget, or removes it. */
  @GuardedBy(HELD)
  void count(IoTask<C> task, int sign) {
    Slot<C> slot = task.slot();
    if (task.holdsPlace()) {
      state.placesHeldByTasks += sign;
      if (slot != null) {
        slot.subPool.closing += sign;
        state.changed(slot.subPool);
      }
    }
    if (task.beneficiary != null) {
      if (sign > 0) {
        task.beneficiary.pendingTasks.add(task);
      } else {
        task.beneficiary.pendingTasks.remove(task);
      }
      state.changed(task.beneficiary);
    }
    if (task.budget != null) {
      task.budget.count(sign, task.seenStalled);
    }
  }

  /** Notes the tasks that have stalled, and gives up on those that have outlived their limits. */
  @GuardedBy(HELD)
  void expire(long now) {
    for (IoTask<C> task : state.tasks.copy()) {
      if (!task.seenStalled && task.isStalled(now)) {
        task.seenStalled = true;
        if (task.budget != null) {
          task.budget.stalled(askedAt(task) + Math.min(task.stallTimeout, stallTimeout()));
        }
      }
      if (now - task.startedAt >= task.timeLimit && state.overdueTasks.size() < MOST_OVERDUE) {
        task.overdue();
        takePlaceBack(task);
      } else if (task.beneficiary != null) {
        state.changed(task.beneficiary);
      }
    }
  }

  /** When the borrower arrived for whom a task began, which may be long before its turn came. */
  @GuardedBy(HELD)
  private long askedAt(IoTask<C> task) {
    SubPool<?, C> subPool = task.beneficiary;
    long since =
        subPool == null || subPool.waiters.isEmpty() ? task.startedAt : subPool.waitingSince();
    return since - task.startedAt < 0 ? since : task.startedAt;
  }

  /** Stops counting a task that is still running. */
  @GuardedBy(HELD)
  void takePlaceBack(IoTask<C> task) {
    state.tasks.remove(task);
    state.overdueTasks.add(task);
    count(task, -1);
  }

  /** Notes a clear of one key, or with null of all keys, in the tasks that are still running. */
  @GuardedBy(HELD)
  void outdate(@Nullable SubPool<?, C> subPool, CloseReason reason) {
    for (NodeList<IoTask<C>> running : List.of(state.tasks, state.overdueTasks)) {
      for (IoTask<C> task : running) {
        if (subPool == null || task.beneficiary == subPool) {
          task.outdatedBy = reason;
        }
      }
    }
  }

  private void perform(IoTask<C> task) {
    if (task.claimed.getAndSet(true)) {
      return;
    }
    Throwable failure = null;
    try {
      task.work();
    } catch (Throwable e) {
      failure = e;
    }
    // Only this thread knows the outcome, so it keeps trying while the heap is full.
    while (true) {
      try {
        if (!settle(task, failure)) {
          task.cleanUpLate();
          forget(task);
        }
        return;
      } catch (OutOfMemoryError e) {
        LockSupport.parkNanos(PoolRuntime.TICK);
      }
    }
  }

  @SuppressWarnings("GuardedBy")
  private boolean settle(IoTask<C> task, @Nullable Throwable failure) {
    return state.lock.get(() -> recordOutcome(task, failure));
  }

  @SuppressWarnings("GuardedBy")
  private void forget(IoTask<C> task) {
    state.lock.run(() -> removeOverdue(task));
  }

  /** Tells whether the task ended in time. */
  @GuardedBy(HELD)
  private boolean recordOutcome(IoTask<C> task, @Nullable Throwable failure) {
    if (state.overdueTasks.contains(task)) {
      task.finishedLate();
      return false;
    }
    if (state.tasks.contains(task)) {
      task.finished(failure);
      state.tasks.remove(task);
      count(task, -1);
    }
    return true;
  }

  @GuardedBy(HELD)
  private void removeOverdue(IoTask<C> task) {
    state.overdueTasks.remove(task);
    if (task.beneficiary != null) {
      state.changed(task.beneficiary);
    }
  }
}
