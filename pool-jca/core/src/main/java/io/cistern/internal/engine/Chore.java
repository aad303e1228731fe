package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import org.jspecify.annotations.Nullable;

/**
 * A piece of I/O that runs on a worker, with a time limit. It is settled exactly once, under the
 * pool's lock: by {@link #finished} if the work ends first, and otherwise by {@link #overdue}.
 */
abstract class Chore {
  final long startedAt;
  final long timeLimit;

  /** After this long nobody counts on it any more, though it may still succeed. */
  private final long patience;

  Chore(long startedAt, long timeLimit, long patience) {
    this.startedAt = startedAt;
    this.timeLimit = timeLimit;
    this.patience = patience;
  }

  /** Does the I/O, without the lock. */
  abstract void work() throws Exception;

  abstract void finished(@Nullable Throwable failure);

  abstract void overdue();

  /** Tidies up, without the lock, after work that ended though the chore was overdue. */
  void endedLate() {}

  /** Whether it is to give its key one more connection. */
  boolean addsConnection() {
    return false;
  }

  /** Whether it tries a key whose last connect failed. */
  boolean isRetry() {
    return false;
  }

  /** Notes that the key was cleared, for a reason that may hold for what this is setting up. */
  void outdate(CloseReason reason) {}

  final boolean isStalled(long now) {
    return now - startedAt >= patience;
  }
}
