package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What connects and validations have shown of a pool's server. The health follows from it. */
final class Reachability {
  // Any request can name a tenant that does not exist, and a pool that is down may get no further
  // request. The failure of a key that has never connected therefore counts only for a while.
  private static final long REFUSED_NEW_KEY_COUNTS_FOR = TimeUnit.MINUTES.toNanos(1);
  private static final long UNREACHABLE_NEW_KEY_COUNTS_FOR = TimeUnit.MINUTES.toNanos(5);

  private static final int MOST_RETIRED_KEYS = 4;

  /** The last keys that worked and have retired, newest first, for a pool that has no live key. */
  @GuardedBy(HELD)
  final Deque<Object> retiredKeys = new ArrayDeque<>();

  @GuardedBy(HELD)
  long answers;

  @GuardedBy(HELD)
  long answeredAt;

  @GuardedBy(HELD)
  long refusedAt;

  @GuardedBy(HELD)
  boolean failedSinceAnswer;

  /** Whether the last {@link HealthCheck} found no key that works, and none has worked since. */
  @GuardedBy(HELD)
  boolean down;

  @GuardedBy(HELD)
  private @Nullable SubPool<?, ?> failingNewKey;

  @GuardedBy(HELD)
  private long newKeyCountsUntil;

  Reachability(long now) {
    answeredAt = now - Limits.LONG_AGO;
    refusedAt = answeredAt;
  }

  /** Notes a connect or a validation that succeeded. */
  @GuardedBy(HELD)
  void answered(SubPool<?, ?> subPool, long now) {
    subPool.answers++;
    answers++;
    answeredAt = now;
    failedSinceAnswer = false;
    down = false;
    failingNewKey = null;
  }

  @GuardedBy(HELD)
  void connectFailed(Backoff.Cause cause, long now) {
    failedSinceAnswer = true;
    refusedAt = cause == Backoff.Cause.REFUSED ? now : refusedAt;
  }

  /** Notes that a live key retires. A borrower's password is not kept, nor a refused login. */
  @GuardedBy(HELD)
  void keyRetired(SubPool<?, ?> subPool) {
    retiredKeys.remove(subPool.key);
    if (!subPool.hasBorrowersLogin() && subPool.backoff.cause() != Backoff.Cause.REFUSED) {
      retiredKeys.addFirst(subPool.key);
    }
    if (retiredKeys.size() > MOST_RETIRED_KEYS) {
      retiredKeys.removeLast();
    }
  }

  /** Whether only a probe wants a retired key, which then gets no connection and no MBean. */
  @GuardedBy(HELD)
  boolean staysRetired(SubPool<?, ?> subPool) {
    return subPool.addedByProbe
        && !subPool.live
        && subPool.waiters.isEmpty()
        && retiredKeys.contains(subPool.key);
  }

  /** Notes that a key failed in a pool that has no live key. */
  @GuardedBy(HELD)
  void newKeyFailed(SubPool<?, ?> subPool, Backoff.Cause cause, long now) {
    if (!subPool.addedByProbe || !subPool.waiters.isEmpty()) {
      boolean refused = cause == Backoff.Cause.REFUSED;
      failingNewKey = subPool;
      newKeyCountsUntil =
          now + (refused ? REFUSED_NEW_KEY_COUNTS_FOR : UNREACHABLE_NEW_KEY_COUNTS_FOR);
    }
  }

  /** Returns the key of {@link #newKeyFailed}, and forgets it once its failure no longer counts. */
  @GuardedBy(HELD)
  @Nullable SubPool<?, ?> failingNewKey(long now) {
    if (now - newKeyCountsUntil >= 0) {
      failingNewKey = null;
    }
    return failingNewKey;
  }
}
