package io.cistern;

/**
 * Hears the times that a pool measures, over all of its keys. All times are in nanoseconds.
 *
 * <p>The methods run on borrowers' threads and on the pool's, many at once, so they must be
 * thread-safe and must not block. The pool logs an exception from a method, and goes on.
 */
public interface MetricsListener {
  /** A borrow has got a connection. The time is zero if a connection was ready. */
  default void borrowed(long waitedNanos) {}

  /** A borrow has given up, because its time ran out or the pool was full. */
  default void timedOut() {}

  /** A borrower has ended its use of a connection. The time includes the hand-over. */
  default void returned(long heldNanos) {}

  /** A connection has been opened. */
  default void connected(long tookNanos) {}

  /** The pool has closed, and has dropped this listener. */
  default void poolClosed() {}
}
