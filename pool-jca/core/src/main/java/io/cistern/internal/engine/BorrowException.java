package io.cistern.internal.engine;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A borrow ended without a connection. The cause, if any, is the last failure to connect. */
public final class BorrowException extends Exception {
  private static final long serialVersionUID = 1L;

  /** How the borrow ended. */
  public enum Kind {
    TIMEOUT,
    /** The pool was full, and is set not to wait or has {@code maxWaiters} waiters. */
    EXHAUSTED,
    /** A connect failed, and trying again is pointless or not wanted. */
    REFUSED,
    TOO_MANY_KEYS,
    /** The thread's interrupt flag is still set. */
    INTERRUPTED,
    CLOSED
  }

  private final Kind kind;

  BorrowException(Kind kind, String message, @Nullable Throwable cause) {
    // Each kind of pool throws an exception of its own, and a second stack would double the cost of
    // turning a crowd away.
    super(message, cause, true, false);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
