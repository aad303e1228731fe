package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** How one key's connects have been failing, and when the key may try again. */
final class Backoff {
  private static final long FIRST = TimeUnit.MILLISECONDS.toNanos(25);
  private static final long LONGEST = TimeUnit.SECONDS.toNanos(1);

  // Servers lock an account after about ten refused logins, so a refusal is repeated more slowly.
  private static final long FIRST_AFTER_REFUSAL = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LONGEST_AFTER_REFUSAL = TimeUnit.SECONDS.toNanos(8);

  /** Why a connect failed. */
  enum Cause {
    /** The server said no to the login. */
    REFUSED,
    SERVER_FULL,
    OTHER
  }

  /** The connects that have failed in a row. */
  @GuardedBy(HELD)
  private int failures;

  @GuardedBy(HELD)
  private int refusals;

  @GuardedBy(HELD)
  private @Nullable Cause cause;

  @GuardedBy(HELD)
  private @Nullable Throwable failure;

  @GuardedBy(HELD)
  private long retryAt;

  @GuardedBy(HELD)
  void failed(Throwable failure, Cause cause, long now) {
    this.failure = failure;
    this.cause = cause;
    if (cause == Cause.REFUSED) {
      retryAt = now + doubled(FIRST_AFTER_REFUSAL, refusals++, LONGEST_AFTER_REFUSAL);
    } else {
      long delay = doubled(FIRST, failures, LONGEST);
      retryAt = now + ThreadLocalRandom.current().nextLong(delay / 2, delay);
    }
    failures++;
  }

  @GuardedBy(HELD)
  void succeeded() {
    failures = 0;
    refusals = 0;
    cause = null;
    failure = null;
  }

  /** Lets the next attempt begin now, because an operator may have removed the cause. */
  @GuardedBy(HELD)
  void cutShort(long now) {
    retryAt = now;
  }

  /** Shortens the pause after a lost race for a place, since the next race is no less promising. */
  @GuardedBy(HELD)
  void lostRace(long now) {
    if (retryAt - now > 2 * FIRST) {
      retryAt = now + 2 * FIRST;
    }
  }

  @GuardedBy(HELD)
  int failures() {
    return failures;
  }

  /** The cause of the last connect's failure, or null if the last connect succeeded. */
  @GuardedBy(HELD)
  @Nullable Cause cause() {
    return cause;
  }

  @GuardedBy(HELD)
  @Nullable Throwable failure() {
    return failure;
  }

  @GuardedBy(HELD)
  long retryAt() {
    return retryAt;
  }

  @GuardedBy(HELD)
  boolean isPausing(long now) {
    return failures > 0 && now - retryAt < 0;
  }

  private static long doubled(long first, int times, long longest) {
    return Math.min(longest, first << Math.min(times, 10));
  }
}
