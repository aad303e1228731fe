package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection, for its whole life. A borrower calls {@link #lease()} once, straight
 * after the borrow, and passes that number to each further call. Any thread may make those calls,
 * and a call with a lease that has ended does nothing. {@link SlotWord} has the word's invariants.
 *
 * <ul>
 *   <li>A borrow reads the clock, and refuses a connection that has been silent for too long, so it
 *       does not depend on the housekeeper's flag. A reading costs twice as much as the rest of a
 *       borrow and return. A slot whose leases keep following each other within a microsecond, too
 *       fast for any I/O, therefore reads the clock only for some leases, and after each tick.
 *   <li>A method that an {@code Error} stops leaves a mark in a field, and the pool finishes the
 *       method's work later. A borrow calls nothing after its CAS without such a mark.
 * </ul>
 */
public final class Slot<C> extends SlotWord {
  /** What the pool keeps of a lease beyond its word. It counts only while that lease lasts. */
  record LeaseInfo(
      long lease, @Nullable Object transaction, @Nullable Runnable onRecall, boolean yields) {}

  private static final long LEASE_WITHOUT_IO = TimeUnit.MICROSECONDS.toNanos(1);
  private static final long NOT_TIMED = -1;
  private static final int QUICK_LEASES_PER_UNCHECKED = 16;
  private static final int MOST_UNCHECKED_LEASES = 4095;

  @SuppressWarnings("rawtypes")
  private static final AtomicReferenceFieldUpdater<Slot, @Nullable LeaseInfo> LEASE_INFO =
      AtomicReferenceFieldUpdater.newUpdater(Slot.class, LeaseInfo.class, "leaseInfo");

  final SubPool<?, C> subPool;
  final long id;
  final long openedAt;

  /** The share of the lifetime and of the keep-alive period that this connection gets. */
  final double jitter = 1 - ThreadLocalRandom.current().nextDouble(0.1);

  private final C connection;

  /** A borrow that takes the word to this value or beyond reads the clock. */
  long firstCheckedWord;

  // The borrower writes these fields.
  private long lastCheckedWord;
  private long quickLeases;
  private long timedSince;
  private long lastTimedGeneration;
  volatile @Nullable Throwable borrowedAt;
  volatile @Nullable LeaseInfo leaseInfo;

  /** A time at which the connection was opened, validated or in use. */
  volatile long aliveAt;

  /** The reason that a caller gave for closing the connection, before it took the lock. */
  volatile @Nullable CloseReason closeRequest;

  // The fields below are rarely written, so they also pad the word from behind.
  @GuardedBy(HELD)
  CloseReason retiringFor = CloseReason.CLEARED;

  /** The waiter that the dispatcher gave this slot last. */
  @GuardedBy(HELD)
  @Nullable Waiter<C> lentTo;

  /** The word, without flags, as the pool last saw it. */
  @GuardedBy(HELD)
  private long seenWord;

  /** The word last changed after this time, and before {@code changedBefore}. */
  @GuardedBy(HELD)
  long changedAfter;

  @GuardedBy(HELD)
  long changedBefore;

  @GuardedBy(HELD)
  private long lookedAt;

  @GuardedBy(HELD)
  long validatedAt;

  @GuardedBy(HELD)
  private int seenUses;

  @GuardedBy(HELD)
  long usedBefore;

  @GuardedBy(HELD)
  long reportedLease;

  @GuardedBy(HELD)
  long recalledLease;

  @GuardedBy(HELD)
  boolean reportedBroken;

  /** When the borrower was first seen running its statement, or resting. */
  @GuardedBy(HELD)
  long activitySince;

  @GuardedBy(HELD)
  boolean wasRunning;

  Slot(SubPool<?, C> subPool, C connection, long id, long now, long flags) {
    this.subPool = subPool;
    this.connection = connection;
    this.id = id;
    openedAt = now;
    aliveAt = now;
    changedAfter = now;
    changedBefore = now;
    lookedAt = now;
    validatedAt = now;
    activitySince = now;
    word = flags;
  }

  public C connection() {
    return connection;
  }

  /** The sub-pool that this connection belongs to. */
  public SubPool<?, C> subPool() {
    return subPool;
  }

  /** Notes that the borrower is doing work, and so has not abandoned the connection. */
  public void touch() {
    uses++;
  }

  /** Returns a number that changes with each {@link #touch}. Other threads may see it late. */
  public int uses() {
    return uses;
  }

  /** Returns a clean connection, and tells whether the lease still held. */
  public boolean release(long lease) {
    try {
      if (!tryReturnFast(lease)) {
        return end(lease, LENT, false);
      }
      reportReturn(isRetiring());
      return true;
    } catch (Throwable e) {
      failedLease = lease > failedLease ? lease : failedLease;
      throw e;
    }
  }

  /**
   * Ends the lease but keeps the connection with the caller, who cleans it and then calls {@link
   * #endReset} or {@link #revoke}. The pool aborts a reset that outlasts its time limit.
   */
  public boolean beginReset(long lease) {
    try {
      return moveLease(lease, LENT, RESETTING);
    } catch (Throwable e) {
      failedLease = lease > failedLease ? lease : failedLease;
      throw e;
    }
  }

  public void endReset(long lease) {
    endReset(lease, false);
  }

  private void endReset(long lease, boolean validate) {
    try {
      end(lease, RESETTING, validate);
    } catch (Throwable e) {
      failedLease = lease > failedLease ? lease : failedLease;
      throw e;
    }
  }

  /** Ends a reset, and has a worker validate the connection before it is lent again. */
  public void endResetAndValidate(long lease) {
    endReset(lease, true);
  }

  /** Ends the lease now and aborts the connection, which may be in use. */
  public boolean revoke(long lease, CloseReason reason) {
    try {
      return subPool.state.callbacks.revoke(this, lease, reason);
    } catch (Throwable e) {
      failedLease = lease > failedLease ? lease : failedLease;
      throw e;
    }
  }

  /** Has the connection closed when it comes back, or now if it is idle. */
  public void retire(CloseReason reason) {
    closeRequest = reason;
    firstCheckedWord = 0;
    subPool.state.callbacks.retire(this, reason);
  }

  /** Retires a dead connection, and has the key's others validated before they are lent again. */
  public void reportBroken() {
    closeRequest = CloseReason.BROKEN;
    firstCheckedWord = 0;
    subPool.state.callbacks.reportBroken(this);
  }

  /** Whether a borrower waits who could have this connection or its place. It is only a hint. */
  @SuppressWarnings("GuardedBy")
  public boolean isWanted() {
    return !subPool.waiters.isEmpty() || subPool.state.fastPathClosed;
  }

  /** Who has borrowed a connection, and where if that was recorded. */
  public record Borrow(String label, @Nullable Thread thread, @Nullable Throwable where) {}

  /** Describes the current lease, for its holder. */
  public Borrow borrow() {
    return new Borrow(subPool.label(), holder, borrowedAt);
  }

  /**
   * Notes the lease's transaction, for reports, or that it has ended. A lease in a transaction is
   * never reclaimed as abandoned.
   */
  public void enlisted(long lease, @Nullable Object transaction) {
    annotate(new LeaseInfo(lease, transaction, null, false));
  }

  /**
   * Marks a lease as the pool's own, held for many callers, so that it is no leak. The callback
   * runs once, on a worker, when the connection is to be closed, its place is needed or the pool is
   * suspended. The owner should then finish the work under way and return the connection.
   */
  public void share(long lease, Runnable onRecall) {
    own(new LeaseInfo(lease, null, onRecall, true));
  }

  /** Like {@link #share}, but the lease is not recalled for its age, its idleness or its place. */
  public void keep(long lease, Runnable onRecall) {
    own(new LeaseInfo(lease, null, onRecall, false));
  }

  private void own(LeaseInfo ownership) {
    annotate(ownership);
    if (isRetiring() || subPool.state.suspended) {
      subPool.state.callbacks.recall(this);
    }
  }

  /** A lease that has ended must not overwrite the information of the next lease. */
  private void annotate(LeaseInfo next) {
    for (LeaseInfo last = leaseInfo; isHeld(next.lease()); last = leaseInfo) {
      if (LEASE_INFO.compareAndSet(this, last, next)) {
        return;
      }
    }
  }

  /** Takes an idle slot that has no flag, unless the borrow has to read the clock. */
  boolean tryLendFast(Thread borrower) {
    long seen = word;
    long step = fastBorrowStep(seen);
    return step != 0 && seen + step < firstCheckedWord && lend(seen, seen + step, borrower);
  }

  /**
   * Takes a slot that is fit to lend, whatever its other flags. {@link #beginLease} must follow.
   */
  boolean tryLend(Thread borrower) {
    for (long seen = word(); (seen & (STATE | RETIRING | SUSPECT)) == IDLE; seen = word()) {
      boolean sampled = (seen & SAMPLE) != 0;
      long next = (sampled ? timed(seen) : seen) + LENT;
      boolean checked = sampled || next >= firstCheckedWord;
      if (checked ? lendIfFresh(seen, next, borrower) : lend(seen, next, borrower)) {
        return true;
      }
    }
    return false;
  }

  /** With a metrics listener SAMPLE stays up, so that the next lease is timed too. */
  private long timed(long seen) {
    return (subPool.state.metrics.isEmpty() ? seen & ~SAMPLE : seen) | TIMED;
  }

  private boolean lend(long seen, long next, Thread borrower) {
    if (!swap(seen, next)) {
      return false;
    }
    // The borrower is mostly the same thread again, and not storing saves the write barrier.
    if (holder != borrower) {
      holder = borrower;
    }
    return true;
  }

  private boolean lendIfFresh(long seen, long next, Thread borrower) {
    PoolState<?, C> state = subPool.state;
    long now = state.now();
    long silence = now - aliveAt;
    if (silence > state.limits.longestTrustedSilence || closeRequest != null) {
      swap(seen, seen | SUSPECT);
      return false;
    }
    long leases = next / GENERATION - lastCheckedWord / GENERATION;
    long quick = silence > 0 && silence < leases * LEASE_WITHOUT_IO ? quickLeases + leases : 0;
    long unchecked = Math.min(MOST_UNCHECKED_LEASES, quick / QUICK_LEASES_PER_UNCHECKED);
    if (!lend(seen, next, borrower)) {
      return false;
    }
    quickLeases = quick;
    lastCheckedWord = next;
    firstCheckedWord = (next & -GENERATION) + (unchecked + 1) * GENERATION;
    aliveAt = now;
    return true;
  }

  /** Does what the flags ask for, on the borrower's thread. */
  void beginLease(long waited) {
    long seen = word();
    if ((seen & TIMED) != 0) {
      timedSince = subPool.state.now();
      subPool.state.metrics.borrowed(waited);
    }
    if ((seen & SLOW_PATH_ONLY) != 0 && subPool.state.limits.traceBorrows) {
      borrowedAt = new Throwable("The connection was borrowed here");
    }
  }

  @Nullable LeaseInfo currentLeaseInfo() {
    LeaseInfo last = leaseInfo;
    boolean says = last != null && (last.transaction() != null || last.onRecall() != null);
    return says && isHeld(requireNonNull(last).lease()) ? last : null;
  }

  /** Whether the lease's owner returns the connection when the pool merely prefers that. */
  boolean yields() {
    LeaseInfo current = currentLeaseInfo();
    return current != null && current.yields();
  }

  boolean isShared() {
    LeaseInfo current = currentLeaseInfo();
    return current != null && current.onRecall() != null;
  }

  /**
   * Notes whether the slot has been borrowed or returned since the last look, and returns the word.
   * A return reads no clock, so all idle and holding times come from these looks.
   */
  @GuardedBy(HELD)
  long observe(long now) {
    long seen = word();
    long use = state(seen) == VALIDATING || state(seen) == REMOVED ? withState(seen, IDLE) : seen;
    if ((use & ~FLAGS) != seenWord) {
      seenWord = use & ~FLAGS;
      changedAfter = lookedAt;
      changedBefore = now;
      usedBefore = now;
      subPool.usedAt = now;
      if (borrows() > 1) {
        subPool.busyAt = now;
        subPool.state.busyAt = now;
      }
    } else if (isBorrowed(seen) && uses != seenUses) {
      usedBefore = now;
    }
    seenUses = uses;
    lookedAt = now;
    return seen;
  }

  private void reportReturn(boolean needsInspection) {
    if (needsInspection) {
      subPool.state.callbacks.inspectReturned(this);
    } else {
      subPool.returned();
    }
  }

  private boolean end(long lease, int from, boolean validate) {
    if (failedLease == lease) {
      return revoke(lease, CloseReason.BROKEN);
    }
    Limits limits = subPool.state.limits;
    long added = validate || limits.testOnBorrow || limits.testOnReturn ? SUSPECT : 0;
    added |= from == LENT ? flagOfReturner() : 0;
    for (long seen = word(); matches(seen, lease, from); seen = word()) {
      long held = (seen & TIMED) != 0 ? recordHold(seen / GENERATION + 1) : NOT_TIMED;
      if (swap(seen, ((withState(seen, IDLE) & ~TIMED) | added) + GENERATION)) {
        reportReturn((seen & RETIRING) != 0 || validate || limits.testOnReturn);
        reportHold(held);
        return true;
      }
    }
    return false;
  }

  /** A timed lease stands for all leases since the last timed one, so busy slots weigh more. */
  private long recordHold(long generation) {
    long held = subPool.state.now() - timedSince;
    subPool.state.statistics.holds.record(held, generation - lastTimedGeneration);
    subPool.timedLease(held);
    lastTimedGeneration = generation;
    return held;
  }

  /** How long the present lease has lasted, for {@link #reportHold}. */
  long timedHold() {
    return (word & TIMED) != 0 ? subPool.state.now() - timedSince : NOT_TIMED;
  }

  void reportHold(long held) {
    if (held != NOT_TIMED) {
      subPool.state.metrics.returned(held);
    }
  }
}
