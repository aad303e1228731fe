package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;

/** Hears what a pool does. The engine never calls a listener under the pool's lock. */
public interface PoolListener {
  /**
   * A key has become live: it was pinned, or is about to lend its first connection. The key
   * replaces any other key that has the same label.
   */
  default void keyLive(SubPool<?, ?> subPool) {}

  /** A key has retired. The call may come twice, and for a key that never was live. */
  default void keyRetired(SubPool<?, ?> subPool) {}

  /** Runs on the thread of a borrower that had to wait, and so must not block. */
  default void waited(String label, long nanos, boolean served) {}

  default void connectEnded(String label, long nanos, boolean opened) {}

  default void closed(String label, CloseReason reason, long ageNanos) {}

  /**
   * A borrower has given up on a full pool.
   *
   * @param untold how many others have given up since the last call
   */
  default void exhausted(String message, long untold) {}

  /** Several connects in a row have failed, and the latest was of a key that is not live. */
  default void newKeysFailing(String label, Throwable cause) {}

  /**
   * A connection has been held for too long.
   *
   * @param where the stack of the borrow if it was recorded, and otherwise the holder's current
   *     stack
   */
  default void leak(String label, String message, Throwable where) {}

  default void outage(String label, Throwable cause) {}

  default void recovery(String label) {}

  /** Shutdown has stopped waiting, and closes connections that are still borrowed. */
  default void neverReturned(String holders) {}

  /** The pool has closed. The call may come twice. */
  default void poolClosed() {}
}
