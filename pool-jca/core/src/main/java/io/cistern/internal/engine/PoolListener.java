package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;

/** Hears what a pool does. It is never called under the pool's lock. */
public interface PoolListener {
  /**
   * A key has become live: it was pinned, or is about to lend its first connection. It takes the
   * place of any other key that has its label.
   */
  default void keyLive(SubPool<?, ?> key) {}

  /** A key has retired. This may be said twice, and of a key that never was live. */
  default void keyRetired(SubPool<?, ?> key) {}

  /** Called on a borrower's thread after it had to wait, so it must not block. */
  default void waited(String key, long nanos, boolean served) {}

  default void connectEnded(String key, long nanos, boolean opened) {}

  default void closed(String key, CloseReason reason, long ageNanos) {}

  default void exhausted(String message) {}

  /**
   * A connection has been held for too long.
   *
   * @param where the stack of the borrow if it was recorded, and otherwise the holder's current one
   */
  default void leak(String key, String message, Throwable where) {}

  default void outage(String key, Throwable cause) {}

  default void recovery(String key) {}

  /** Shutdown has stopped waiting, and closes connections that are still borrowed. */
  default void neverReturned(String holders) {}

  /** The pool has closed. This may be said twice. */
  default void poolClosed() {}
}
