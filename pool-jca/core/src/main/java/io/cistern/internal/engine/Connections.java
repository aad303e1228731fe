package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Validates, retires and closes a pool's open connections. The thread that moves a slot to REMOVED
 * starts the slot's one close, and the close takes over the slot's place under the cap.
 */
final class Connections<C> {
  private final PoolState<?, C> state;
  private final IoTasks<C> tasks;

  Connections(PoolState<?, C> state, IoTasks<C> tasks) {
    this.state = state;
    this.tasks = tasks;
  }

  @GuardedBy(HELD)
  Cleared retireAll(List<Slot<C>> slots, CloseReason reason) {
    int idle = 0;
    for (Slot<C> slot : slots) {
      idle += retire(slot, reason) ? 1 : 0;
    }
    return new Cleared(idle, slots.size() - idle);
  }

  /** Ensures that a connection is never lent again, and tells whether nobody had borrowed it. */
  @GuardedBy(HELD)
  boolean retire(Slot<C> slot, CloseReason reason) {
    if (!slot.isRetiring()) {
      slot.retiringFor = reason;
      slot.raise(SlotWord.RETIRING);
    }
    if (closeIfIdle(slot, slot.retiringFor)) {
      return true;
    }
    recall(slot);
    return SlotWord.state(slot.word()) == SlotWord.VALIDATING;
  }

  @GuardedBy(HELD)
  boolean closeIfIdle(Slot<C> slot, CloseReason reason) {
    return closeIfIdle(slot, reason, null, null);
  }

  /**
   * Closes a connection if it is idle, and tells whether it was.
   *
   * @param nextOwner the key that gets the connection's place
   * @param budget what the next owner's open counts against
   */
  @GuardedBy(HELD)
  boolean closeIfIdle(
      Slot<C> slot,
      CloseReason reason,
      @Nullable SubPool<?, C> nextOwner,
      @Nullable ConnectBudget budget) {
    if (!slot.move(SlotWord.IDLE, SlotWord.REMOVED, 0)) {
      return false;
    }
    startClose(new CloseTask(slot, reason, false, nextOwner, budget, tasks.stallTimeout()));
    return true;
  }

  /** Closes a connection whatever its state. */
  @GuardedBy(HELD)
  void closeNow(Slot<C> slot, CloseReason reason) {
    retire(slot, reason);
    while (state.slots.contains(slot)) {
      if (!closeIfIdle(slot, reason) && !abortIfValidating(slot, reason)) {
        revoke(slot, slot.lease(), reason);
      }
    }
  }

  /**
   * Closes a connection only if it is still in the lease that an operator saw, and tells whether it
   * was. The leases of a connection count from one, and zero stands for not borrowed.
   */
  @GuardedBy(HELD)
  boolean closeInLease(Slot<C> slot, long number, CloseReason reason) {
    return number == 0
        ? closeIfIdle(slot, reason) || abortIfValidating(slot, reason)
        : revoke(slot, SlotWord.leaseWithNumber(number), reason);
  }

  @GuardedBy(HELD)
  boolean abortIfValidating(Slot<C> slot, CloseReason reason) {
    if (!slot.move(SlotWord.VALIDATING, SlotWord.REMOVED, 0)) {
      return false;
    }
    abort(slot, reason);
    return true;
  }

  /**
   * Aborts the connection whose validation has stalled longest, and tells whether there was one.
   * The parameters are those of {@link #closeIfIdle}.
   */
  @GuardedBy(HELD)
  boolean abortStalledValidation(
      SubPool<?, C> nextOwner, @Nullable ConnectBudget budget, long now) {
    IoTask<C> task = stalledValidation(now);
    Slot<C> slot = task == null ? null : task.slot();
    if (task == null || slot == null || !slot.move(SlotWord.VALIDATING, SlotWord.REMOVED, 0)) {
      return false;
    }
    slot.subPool.unanswered = true;
    slot.subPool.markSuspect();
    tasks.takePlaceBack(task);
    startClose(
        new CloseTask(slot, CloseReason.INVALID, true, nextOwner, budget, tasks.stallTimeout()));
    return true;
  }

  /** Returns the oldest validation that has stalled and may be aborted, if there is one. */
  @GuardedBy(HELD)
  @Nullable IoTask<C> stalledValidation(long now) {
    if (state.overdueTasks.size() < IoTasks.MOST_OVERDUE) {
      for (IoTask<C> task : state.tasks) {
        Slot<C> slot = task.isStalled(now) ? task.slot() : null;
        if (slot != null && SlotWord.state(slot.word()) == SlotWord.VALIDATING) {
          return task;
        }
      }
    }
    return null;
  }

  @GuardedBy(HELD)
  boolean revoke(Slot<C> slot, long lease, CloseReason reason) {
    recall(slot, lease);
    long held = slot.timedHold();
    if (!slot.moveLease(lease, SlotWord.LENT, SlotWord.REMOVED)
        && !slot.moveLease(lease, SlotWord.RESETTING, SlotWord.REMOVED)) {
      return false;
    }
    state.counters.borrowed++;
    slot.subPool.counters.borrowed++;
    boolean broken = slot.isRetiring() && slot.retiringFor == CloseReason.BROKEN;
    abort(slot, broken ? CloseReason.BROKEN : reason);
    state.lock.afterUnlock(() -> slot.reportHold(held));
    return true;
  }

  /** Aborts the connection of a REMOVED slot. */
  @GuardedBy(HELD)
  void abort(Slot<C> slot, CloseReason reason) {
    startClose(new CloseTask(slot, reason, true, null, null, tasks.stallTimeout()));
  }

  /** The first report counts, even if the connection was to be closed anyway. */
  @GuardedBy(HELD)
  void broken(Slot<C> slot) {
    if (!slot.reportedBroken && SlotWord.state(slot.word()) != SlotWord.REMOVED) {
      slot.subPool.markSuspect();
      retire(slot, CloseReason.BROKEN);
      slot.reportedBroken = true;
      state.changed(slot.subPool);
    }
  }

  /** Finishes the calls on a slot that an {@code Error} stopped on a borrower's thread. */
  @GuardedBy(HELD)
  void finishFailedCalls(Slot<C> slot) {
    CloseReason request = slot.closeRequest;
    if (request == CloseReason.BROKEN) {
      broken(slot);
    } else if (request != null) {
      retire(slot, request);
    }
    if (slot.failedLease >= 0) {
      revoke(slot, slot.failedLease, CloseReason.BROKEN);
    }
  }

  /** Asks the owner of a shared lease to return the connection. */
  @GuardedBy(HELD)
  void recall(Slot<C> slot) {
    recall(slot, slot.lease());
  }

  @GuardedBy(HELD)
  private void recall(Slot<C> slot, long lease) {
    Slot.LeaseInfo info = slot.currentLeaseInfo();
    Runnable onRecall = info == null || info.lease() != lease ? null : info.onRecall();
    if (onRecall != null && slot.recalledLease != lease) {
      state.lock.afterUnlock(() -> state.runtime.execute(onRecall));
      slot.recalledLease = lease;
    }
  }

  /** Closes or validates a connection that has just been returned. */
  @GuardedBy(HELD)
  void inspectReturned(Slot<C> slot) {
    if (slot.isRetiring()) {
      closeIfIdle(slot, slot.retiringFor);
    } else {
      validateIfIdle(slot);
    }
    state.changed(slot.subPool);
  }

  /** Takes back a slot that was given to a waiter who will never use it. */
  @GuardedBy(HELD)
  void takeBack(Slot<C> slot) {
    // No handle has seen this lease, so its number can be used again.
    slot.firstCheckedWord = 0;
    makeIdle(slot, SlotWord.LENT);
    slot.lentTo = null;
  }

  @GuardedBy(HELD)
  boolean validateIfIdle(Slot<C> slot) {
    if (slot.closeRequest != null
        || slot.isRetiring()
        || !slot.move(SlotWord.IDLE, SlotWord.VALIDATING, SlotWord.SUSPECT)) {
      return false;
    }
    tasks.start(new ValidationTask(slot, tasks.stallTimeout()));
    return true;
  }

  @GuardedBy(HELD)
  private void makeIdle(Slot<C> slot, int from) {
    if (state.limits.testOnBorrow && slot.subPool.waiters.isEmpty()) {
      slot.raise(SlotWord.SUSPECT);
    }
    slot.move(from, SlotWord.IDLE, SlotWord.TIMED);
    if (slot.isRetiring()) {
      closeIfIdle(slot, slot.retiringFor);
    }
    state.changed(slot.subPool);
  }

  /** The task is listed before the slot is struck off, so that a repair finds one of the two. */
  @GuardedBy(HELD)
  private void startClose(CloseTask close) {
    Slot<C> slot = close.slot;
    tasks.start(close);
    state.slots.remove(slot);
    slot.subPool.remove(slot);
    slot.subPool.counters.closed(slot.borrows());
    state.counters.closed(slot.borrows());
    state.counters.sawActive(slot.subPool.peakActive);
    state.statistics.countClose(close.reason);
  }

  private final class ValidationTask extends IoTask<C> {
    private final Slot<C> slot;

    ValidationTask(Slot<C> slot, long stallTimeout) {
      super(slot.subPool, null, state.now(), state.limits.validationTimeout, stallTimeout);
      this.slot = slot;
    }

    @Override
    Slot<C> slot() {
      return slot;
    }

    @Override
    boolean holdsPlace() {
      return false;
    }

    @Override
    void work() throws Exception {
      state.connector.validate(slot.connection());
    }

    @Override
    @GuardedBy(HELD)
    void finished(@Nullable Throwable failure) {
      if (failure != null) {
        overdue();
        return;
      }
      long now = state.now();
      // The housekeeper does not look at a pool at rest, and the next lease is dated from a look.
      slot.observe(now);
      slot.validatedAt = now;
      slot.aliveAt = now;
      slot.subPool.unanswered = false;
      state.reachability.answered(slot.subPool, now);
      makeIdle(slot, SlotWord.VALIDATING);
    }

    @Override
    @GuardedBy(HELD)
    void overdue() {
      if (SlotWord.state(slot.word()) == SlotWord.VALIDATING) {
        slot.subPool.unanswered |= isStalled(state.now());
        slot.subPool.markSuspect();
        abortIfValidating(slot, CloseReason.INVALID);
      }
    }
  }

  private final class CloseTask extends IoTask<C> {
    private final Slot<C> slot;
    private final CloseReason reason;
    private final boolean abort;

    CloseTask(
        Slot<C> slot,
        CloseReason reason,
        boolean abort,
        @Nullable SubPool<?, C> nextOwner,
        @Nullable ConnectBudget budget,
        long stallTimeout) {
      super(nextOwner, budget, state.now(), state.limits.validationTimeout, stallTimeout);
      this.slot = slot;
      this.reason = reason;
      this.abort = abort;
    }

    @Override
    Slot<C> slot() {
      return slot;
    }

    @Override
    void work() throws Exception {
      try {
        if (abort) {
          state.connector.abort(slot.connection());
        } else {
          state.connector.close(slot.connection());
        }
      } finally {
        state.listener.closed(slot.subPool.label(), reason, startedAt - slot.openedAt);
      }
    }

    /** A close that fails leaves nothing more to try. */
    @Override
    @GuardedBy(HELD)
    void finished(@Nullable Throwable failure) {
      overdue();
    }

    @Override
    @GuardedBy(HELD)
    void overdue() {
      if (beneficiary != null) {
        beneficiary.placeGranted = true;
        state.changed(beneficiary);
      }
    }
  }
}
