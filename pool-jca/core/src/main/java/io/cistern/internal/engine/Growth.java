package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.TimeUnit;

/**
 * Says how many opens a key may have under way. A burst is often over before a round of opens would
 * end, so a key starts with few opens and doubles them. When its queue moves too slowly to be gone
 * by then, the key opens a connection for every waiter.
 */
final class Growth {
  private static final int MOST_OPENS_AT_ONCE = 64;
  private static final int WAITERS_PER_FIRST_OPEN = 12;

  /** A queue's pace is judged this often in the time that a connect takes. */
  private static final int LOOKS_PER_CONNECT = 20;

  private static final long SHORTEST_LOOK = TimeUnit.MILLISECONDS.toNanos(1);

  /** An older login is first tried by a few opens, since many refusals can lock the account. */
  private static final long LOGIN_TRUSTED_FOR = TimeUnit.MINUTES.toNanos(1);

  private Growth() {}

  @GuardedBy(HELD)
  static int opensAtOnce(SubPool<?, ?> subPool, long now) {
    int few =
        Math.max(
            Math.max(2, subPool.slots.length), subPool.waiters.size() / WAITERS_PER_FIRST_OPEN);
    return outlastsConnect(subPool, now) ? MOST_OPENS_AT_ONCE : Math.min(MOST_OPENS_AT_ONCE, few);
  }

  /** The time after which the queue's pace is worth judging again, or {@link Limits#NEVER}. */
  @GuardedBy(HELD)
  static long nextLook(SubPool<?, ?> subPool, long now) {
    boolean heldBack =
        subPool.state.hasFreePlace()
            && subPool.slots.length > 0
            && subPool.uncoveredWaiters(now) > 0
            && subPool.promptOpens(now) >= opensAtOnce(subPool, now);
    return heldBack && !outlastsConnect(subPool, now) ? lookPeriod(subPool) : Limits.NEVER;
  }

  @GuardedBy(HELD)
  private static long lookPeriod(SubPool<?, ?> subPool) {
    return Math.max(SHORTEST_LOOK, subPool.state.usualConnectTime / LOOKS_PER_CONNECT);
  }

  /** Whether the key's connections would leave waiters in the queue when a new one arrived. */
  @GuardedBy(HELD)
  private static boolean outlastsConnect(SubPool<?, ?> subPool, long now) {
    if (subPool.slots.length == 0 || subPool.waiters.isEmpty()) {
      return false;
    }
    long connect = subPool.state.usualConnectTime;
    if (now - subPool.waitingSince() >= connect + Rebalancer.LONGEST_DELAY) {
      return true;
    }
    if (ServerLimit.binds(subPool, now)) {
      return false; // Further opens would only be refused.
    }
    // At best, every connection is about to come back.
    double served = (double) subPool.servedSincePaceBegan + subPool.slots.length;
    long watched = now - subPool.paceBeganAt;
    return watched >= lookPeriod(subPool)
        && now - subPool.connectedAt < LOGIN_TRUSTED_FOR
        && subPool.waiters.size() * (watched / served) >= connect;
  }
}
