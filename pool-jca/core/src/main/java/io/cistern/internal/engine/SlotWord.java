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

  /** The settings ask for more than the plain borrow and return, always. */
  static final long FUSSY = 1 << 7;

  static final long FLAGS = DOOMED | SUSPECT | SAMPLE | TIMED | FUSSY;
  static final long GENERATION = 1 << 8;

  private static final VarHandle WORD;

  static {
    try {
      WORD = MethodHandles.lookup().findVarHandle(SlotWord.class, "word", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  volatile long word;

  /** The thread that borrowed last. Read racily, for reports only. */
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

  final boolean swap(long expected, long next) {
    return WORD.compareAndSet(this, expected, next);
  }

  final void raise(long flag) {
    long unused = (long) WORD.getAndBitwiseOr(this, flag);
  }

  final boolean isIdle() {
    return state(word) == IDLE;
  }

  /** Moves from one state to another, drops some flags, and keeps the rest. */
  final boolean move(int from, int to, long dropped) {
    for (long seen = word; state(seen) == from; seen = word) {
      if (swap(seen, withState(seen, to) & ~dropped)) {
        return true;
      }
    }
    return false;
  }

  /** The same, only while the lease lasts. */
  final boolean moveLease(long lease, int from, int to) {
    for (long seen = word; matches(seen, lease, from); seen = word) {
      if (swap(seen, withState(seen, to))) {
        return true;
      }
    }
    return false;
  }

  /** The number of leases so far. */
  final long borrows() {
    long seen = word;
    return seen / GENERATION + (isBorrowed(seen) ? 1 : 0);
  }
}
