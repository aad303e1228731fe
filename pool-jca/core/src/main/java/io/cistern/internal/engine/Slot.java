package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection, for its whole life. A borrower calls {@link #lease()} once, straight
 * after the borrow, and shows that number with each further call. Any thread may do so, and a call
 * with a lease that has ended does nothing. {@link SlotWord} has the invariants.
 */
public final class Slot<C> extends SlotWord {
  /** What the pool keeps of a lease beyond its word. It counts only while that lease lasts. */
  record Note(
      long lease, @Nullable Object transaction, @Nullable Runnable onRecall, boolean yields) {}

  @SuppressWarnings("rawtypes")
  private static final AtomicReferenceFieldUpdater<Slot, @Nullable Note> NOTE =
      AtomicReferenceFieldUpdater.newUpdater(Slot.class, Note.class, "note");

  final SubPool<?, C> key;
  final long id;
  final long openedAt;

  /** The share of the lifetime and of the keep-alive period that this connection gets. */
  final double jitter = 1 - ThreadLocalRandom.current().nextDouble(0.1);

  private final C connection;

  /** A borrower that an {@code Error} keeps from ending its lease stores the lease here. */
  public volatile long failedLease = -1;

  // Written by the borrower.
  private long timedSince;
  private long lastTimedGeneration;
  volatile @Nullable Throwable borrowedAt;
  volatile @Nullable Note note;

  // Guarded by the pool's lock. Being rarely written, they also pad the word from behind.
  CloseReason doomedFor = CloseReason.CLEARED;

  /** The word, without flags, as the housekeeper last saw it. It changed between these times. */
  long seenWord;

  long changedAfter;
  long changedBefore;
  long lookedAt;
  long validatedAt;
  int seenUses;
  long usedBefore;
  long reportedLease;
  long recalledLease;
  boolean reportedBroken;

  Slot(SubPool<?, C> key, C connection, long id, long now, long flags) {
    this.key = key;
    this.connection = connection;
    this.id = id;
    openedAt = now;
    changedAfter = now;
    changedBefore = now;
    lookedAt = now;
    validatedAt = now;
    raise(flags);
  }

  public C connection() {
    return connection;
  }

  /** The key that this connection belongs to. */
  public SubPool<?, C> subPool() {
    return key;
  }

  /** Notes that the borrower is doing work, and so has not abandoned the connection. */
  public void touch() {
    uses++;
  }

  /** Returns a clean connection, and tells whether the lease still held. */
  public boolean release(long lease) {
    if (!tryReturnPlainly(lease)) {
      return end(lease, LENT, false);
    }
    reportReturn(isRetiring());
    return true;
  }

  /**
   * Ends the lease but keeps the connection with the caller, who cleans it and then calls {@link
   * #endReset} or {@link #revoke}. The pool aborts a reset that outlasts its time limit.
   */
  public boolean beginReset(long lease) {
    return moveLease(lease, LENT, RESETTING);
  }

  public void endReset(long lease) {
    end(lease, RESETTING, false);
  }

  /** Ends a reset, and has a worker validate the connection before it is lent again. */
  public void endResetAndValidate(long lease) {
    end(lease, RESETTING, true);
  }

  /** Whether the calling thread made the latest borrow. */
  public boolean isBorrowingThread() {
    return holder == Thread.currentThread();
  }

  /** Ends the lease now and aborts the connection, which may be in use. */
  public boolean revoke(long lease, CloseReason reason) {
    return key.pool.lock.get(() -> key.pool.revoke(this, lease, reason));
  }

  /** Has the connection closed when it comes back, or now if it is idle. */
  public void retire(CloseReason reason) {
    key.pool.lock.run(() -> key.pool.doom(this, reason));
  }

  /** Retires a dead connection, and has the key's others validated before they are lent again. */
  public void reportBroken() {
    key.pool.lock.run(() -> key.pool.broken(this));
  }

  /** Notes the lease's transaction, for reports. Such a lease is never reclaimed as abandoned. */
  public void enlisted(long lease, Object transaction) {
    annotate(new Note(lease, transaction, null, false));
  }

  /**
   * Marks a lease as the pool's own, held for many callers, so that it is no leak. When the
   * connection is to be closed, or its place is needed, the callback runs once, on a worker; the
   * owner should then finish what is under way and return it.
   */
  public void share(long lease, Runnable onRecall) {
    own(new Note(lease, null, onRecall, true));
  }

  /** The same, for a lease that must not be interrupted for its age, idleness or place. */
  public void keep(long lease, Runnable onRecall) {
    own(new Note(lease, null, onRecall, false));
  }

  private void own(Note ownership) {
    annotate(ownership);
    if (isRetiring() || key.pool.suspended) {
      key.pool.lock.run(() -> key.pool.recall(this));
    }
  }

  /** A lease that has ended must not write over the next one's note. */
  private void annotate(Note next) {
    for (Note last = note; isHeld(next.lease()); last = note) {
      if (NOTE.compareAndSet(this, last, next)) {
        return;
      }
    }
  }

  /** Takes a slot that is fit to lend, whatever its other flags. {@link #lent} must follow. */
  boolean tryLend(Thread borrower) {
    for (long seen = word(); (seen & (STATE | DOOMED | SUSPECT)) == IDLE; seen = word()) {
      long timing = (seen & SAMPLE) == 0 ? seen : (seen & ~SAMPLE) | TIMED;
      if (swap(seen, timing + LENT)) {
        heldBy(borrower);
        return true;
      }
    }
    return false;
  }

  /** Does what the flags ask for, on the borrower's thread. */
  Slot<C> lent() {
    long seen = word();
    if ((seen & TIMED) != 0) {
      timedSince = key.pool.now();
    }
    if ((seen & FUSSY) != 0 && key.pool.limits.traceBorrows) {
      borrowedAt = new Throwable("The connection was borrowed here");
    }
    return this;
  }

  @Nullable Note currentNote() {
    Note last = note;
    return last != null && isHeld(last.lease()) ? last : null;
  }

  /** Whether its owner gives it back when the pool merely prefers that. */
  boolean yields() {
    Note current = currentNote();
    return current != null && current.yields();
  }

  boolean isShared() {
    Note current = currentNote();
    return current != null && current.onRecall() != null;
  }

  /**
   * Notes whether the slot has been borrowed or returned since the last look. Borrowers read no
   * clock, so this is where all idle and holding times come from.
   */
  long observe(long now) {
    long seen = word();
    long use = state(seen) == VALIDATING || state(seen) == GONE ? withState(seen, IDLE) : seen;
    if ((use & ~FLAGS) != seenWord) {
      seenWord = use & ~FLAGS;
      changedAfter = lookedAt;
      changedBefore = now;
      usedBefore = now;
      key.usedAt = now;
    } else if (isBorrowed(seen) && uses != seenUses) {
      usedBefore = now;
    }
    seenUses = uses;
    lookedAt = now;
    return seen;
  }

  private void reportReturn(boolean needsInspection) {
    if (needsInspection) {
      key.pool.lock.run(() -> key.pool.inspectReturned(this));
    } else {
      key.returned();
    }
  }

  private boolean end(long lease, int from, boolean validate) {
    Limits limits = key.pool.limits;
    long added = validate || limits.testOnBorrow || limits.testOnReturn ? SUSPECT : 0;
    added |= from == LENT ? flagOfReturner() : 0;
    for (long seen = word(); matches(seen, lease, from); seen = word()) {
      if ((seen & TIMED) != 0) {
        recordHold(seen / GENERATION + 1);
      }
      if (swap(seen, ((withState(seen, IDLE) & ~TIMED) | added) + GENERATION)) {
        reportReturn((seen & DOOMED) != 0 || validate || limits.testOnReturn);
        return true;
      }
    }
    return false;
  }

  /**
   * One timed lease stands for all since the last one, so that busy slots weigh what they should.
   */
  private void recordHold(long generation) {
    long held = key.pool.now() - timedSince;
    key.pool.statistics.holds.record(held, generation - lastTimedGeneration);
    key.timedLease(held);
    lastTimedGeneration = generation;
  }
}
