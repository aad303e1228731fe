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
 *   <li>Any flag makes the plain borrow and the plain return fail. That is how the pool gets a say
 *       in them without their reading anything else.
 *   <li>The plain return changes only {@code returned}, with a release store and no fence. A LENT
 *       word whose lease stands there is in truth IDLE, and {@link #word()} makes it so.
 *   <li>Only the borrowing thread makes that store, so {@code returned} never goes back, unless
 *       another thread ends the lease at the same time. Any that does makes the slot FUSSY for
 *       good, and {@code returned} is then never again compared with a lease that it could reach.
 *   <li>GONE is final, and a slot that is DOOMED or SUSPECT is never lent.
 * </ul>
 */
abstract class SlotWord extends SlotPadding {
  static final int IDLE = 0;
  static final int LENT = 1;
  static final int RESETTING = 2;
  static final int VALIDATING = 3;
  static final int GONE = 4;
  static final long STATE = 7;

  /** To be closed as soon as it is idle. */
  static final long DOOMED = 1 << 3;

  /** To be validated before it is lent again. */
  static final long SUSPECT = 1 << 4;

  /** The next lease is to be timed. */
  static final long SAMPLE = 1 << 5;

  /** This lease is being timed. */
  static final long TIMED = 1 << 6;

  /**
   * Never to have the plain borrow and return: for the settings, or after a return by a stranger.
   */
  static final long FUSSY = 1 << 7;

  static final long FLAGS = DOOMED | SUSPECT | SAMPLE | TIMED | FUSSY;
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

  private volatile long word;

  /** The last lease that ended with the plain return. */
  private volatile long returned = -1;

  /** The thread that borrowed last. Only that thread can rely on what it reads here. */
  @Nullable Thread holder;

  /** Changes whenever the borrower does work. Read racily, to tell busy from abandoned. */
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

  /** Whether the word belongs to the lease, and is in the state. */
  static boolean matches(long word, long lease, int state) {
    return (word & ~FLAGS) == withState(lease, state);
  }

  /** Returns the word, after bringing it up to date with a plain return. */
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
    return (word & DOOMED) != 0;
  }

  /** The plain borrow. */
  final boolean tryLendPlainly(Thread borrower) {
    long seen = word;
    long step = seen == returned ? GENERATION : (seen & (GENERATION - 1)) == IDLE ? LENT : 0;
    if (step != 0 && swap(seen, seen + step)) {
      heldBy(borrower);
      return true;
    }
    return false;
  }

  /** The plain return. */
  final boolean tryReturnPlainly(long lease) {
    if (word == lease && returned < lease && holder == Thread.currentThread()) {
      RETURNED.setRelease(this, lease);
      return true;
    }
    return false;
  }

  /** The flag that a thread must add if it ends a lease and leaves the connection in the pool. */
  final long flagOfReturner() {
    return holder == Thread.currentThread() ? 0 : FUSSY;
  }

  final void heldBy(Thread borrower) {
    // Mostly the same thread again, and not storing saves the collector's write barrier.
    if (holder != borrower) {
      holder = borrower;
    }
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

  /** The same, only while the lease lasts. */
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
