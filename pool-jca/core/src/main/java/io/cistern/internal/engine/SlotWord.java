package io.cistern.internal.engine;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The one word that says who has a connection: a generation, flags and a state.
 *
 * <ul>
 *   <li>Every change is a CAS, and whoever moves the state away from IDLE owns the connection.
 *   <li>The generation rises at each return. A lease is the word without its flags, so a lease that
 *       has ended never matches again.
 *   <li>Any flag makes the fast borrow and the fast return fail, so the pool can divert them though
 *       they read no shared state.
 *   <li>The fast return changes only {@code returned}, with a release store and no fence. A LENT
 *       word whose lease stands in {@code returned} is in truth IDLE, and {@link #word()} makes the
 *       word say so.
 *   <li>Only the borrowing thread stores to {@code returned}, so the field can go back only if
 *       another thread ends the lease at the same time. Such a thread makes the slot SLOW_PATH_ONLY
 *       for good, and no later lease can then equal an old value of {@code returned}.
 *   <li>REMOVED is final, and a slot that is RETIRING or SUSPECT is never lent.
 * </ul>
 */
abstract class SlotWord extends SlotPadding {
  static final int IDLE = 0;
  static final int LENT = 1;
  static final int RESETTING = 2;
  static final int VALIDATING = 3;
  static final int REMOVED = 4;
  static final long STATE = 7;

  /** The connection is to be closed as soon as it is idle. */
  static final long RETIRING = 1 << 3;

  /** The connection is to be validated before it is lent again. */
  static final long SUSPECT = 1 << 4;

  /** The next lease is to be timed. */
  static final long SAMPLE = 1 << 5;

  /** The current lease is being timed. */
  static final long TIMED = 1 << 6;

  /** The settings forbid the fast path, or a thread other than the borrower has ended a lease. */
  static final long SLOW_PATH_ONLY = 1 << 7;

  static final long FLAGS = RETIRING | SUSPECT | SAMPLE | TIMED | SLOW_PATH_ONLY;
  static final long GENERATION = 1 << 8;

  private static final VarHandle WORD;
  private static final VarHandle RETURNED;

  static {
    try {
      WORD = MethodHandles.lookup().findVarHandle(SlotWord.class, "word", long.class);
      RETURNED = MethodHandles.lookup().findVarHandle(SlotWord.class, "returned", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /** This field may lag behind a fast return; {@link #word()} does not. */
  volatile long word;

  /** The last lease that ended with the fast return. */
  private volatile long returned = -1;

  /**
   * A borrower that an {@code Error} keeps from ending its lease stores the lease here, which takes
   * no stack. Unless the lease has ended, the connection is aborted and never lent again.
   */
  public volatile long failedLease = -1;

  /** The thread that borrowed last. Only that thread can rely on what it reads here. */
  @Nullable Thread holder;

  /** Changes whenever the borrower does work. The housekeeper reads it without synchronization. */
  int uses;

  static int state(long word) {
    return (int) (word & STATE);
  }

  static long withState(long word, int state) {
    return (word & ~STATE) | state;
  }

  static boolean isBorrowed(long word) {
    return state(word) == LENT || state(word) == RESETTING;
  }

  /** The lease as operators see it: counted from one, and zero if the slot is not borrowed. */
  static long leaseNumber(long word) {
    return isBorrowed(word) ? word / GENERATION + 1 : 0;
  }

  static long leaseWithNumber(long number) {
    return (number - 1) * GENERATION | LENT;
  }

  /** Whether the word belongs to the lease, and is in the state. */
  static boolean matches(long word, long lease, int state) {
    return (word & ~FLAGS) == withState(lease, state);
  }

  /** Returns the word, after bringing it up to date with a fast return. */
  final long word() {
    long seen = word;
    while ((seen & ~FLAGS) == returned) {
      swap(seen, withState(seen, IDLE) + GENERATION);
      seen = word;
    }
    return seen;
  }

  /** Returns the number of the lease that the caller has just begun. */
  public final long lease() {
    return (word & -GENERATION) | LENT;
  }

  /** Whether the lease has been neither returned nor revoked. */
  public final boolean isHeld(long lease) {
    return (word & ~FLAGS) == lease && returned < lease;
  }

  /** Whether the connection will be closed when it comes back. */
  public final boolean isRetiring() {
    return (word & RETIRING) != 0;
  }

  /** Whether the calling thread made the latest borrow. */
  public final boolean isBorrowingThread() {
    return holder == Thread.currentThread();
  }

  /** What a fast borrow adds to the word, or zero if the slot is in use or has a flag. */
  final long fastBorrowStep(long seen) {
    return seen == returned ? GENERATION : (seen & (GENERATION - 1)) == IDLE ? LENT : 0;
  }

  final boolean tryReturnFast(long lease) {
    if (word == lease && returned < lease && failedLease != lease && isBorrowingThread()) {
      RETURNED.setRelease(this, lease);
      return true;
    }
    return false;
  }

  /** The flag that a thread must add if it ends a lease and leaves the connection in the pool. */
  final long flagOfReturner() {
    return isBorrowingThread() ? 0 : SLOW_PATH_ONLY;
  }

  final boolean swap(long expected, long next) {
    return WORD.compareAndSet(this, expected, next);
  }

  final void raise(long flag) {
    long unused = (long) WORD.getAndBitwiseOr(this, flag);
  }

  final boolean isIdle() {
    return state(word()) == IDLE;
  }

  /** Moves from one state to another, drops some flags, and keeps the rest. */
  final boolean move(int from, int to, long dropped) {
    for (long seen = word(); state(seen) == from; seen = word()) {
      if (swap(seen, withState(seen, to) & ~dropped)) {
        return true;
      }
    }
    return false;
  }

  /** Moves from one state to another, but only while the lease lasts. */
  final boolean moveLease(long lease, int from, int to) {
    for (long seen = word(); matches(seen, lease, from); seen = word()) {
      if (swap(seen, withState(seen, to) | flagOfReturner())) {
        return true;
      }
    }
    return false;
  }

  /** The number of leases so far. */
  final long borrows() {
    long seen = word();
    return seen / GENERATION + (isBorrowed(seen) ? 1 : 0);
  }
}
