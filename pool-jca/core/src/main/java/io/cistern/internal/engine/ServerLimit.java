package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.TimeUnit;

/**
 * The server's own limit of connections, as its refusals show it. The limit acts as a lower cap, so
 * that a place which one key has freed is not seized by another key.
 *
 * <p>Keys may have different servers or roles, so the limit binds only the keys that have lately
 * been refused. The limit lapses after a second, and the next open then tests it again.
 */
final class ServerLimit {
  static final long BELIEVED_FOR = TimeUnit.SECONDS.toNanos(1);

  private static final long KEY_BOUND_FOR = TimeUnit.SECONDS.toNanos(10);

  /** After the first refusal, and when a key keeps losing, no key may race for a freed place. */
  private static final long ALL_KEYS_BOUND_FOR = TimeUnit.MILLISECONDS.toNanos(250);

  private static final int MOST_LOST_RACES = 4;

  private final PoolState<?, ?> state;

  @GuardedBy(HELD)
  private int places;

  @GuardedBy(HELD)
  private long allBoundAt;

  // Whether and when a close has let a key that the limit binds connect.
  @GuardedBy(HELD)
  private boolean roomHelped;

  @GuardedBy(HELD)
  private long roomHelpedAt;

  ServerLimit(PoolState<?, ?> state) {
    this.state = state;
  }

  /** Whether the limit applies to the key, while the limit is in force. */
  @GuardedBy(HELD)
  static boolean binds(SubPool<?, ?> subPool, long now) {
    return now - subPool.limitedUntil < 0;
  }

  /**
   * Notes a refusal, while the refused open still holds its place. A server needs a moment to
   * notice a close, so a place that a close has just freed is worth a second try.
   */
  @GuardedBy(HELD)
  void refused(SubPool<?, ?> subPool, boolean roomMade, long now) {
    boolean first = state.connectionsAtServerFull < 0 || now - state.serverFullAt >= KEY_BOUND_FOR;
    if (first || (subPool.backoff.failures() == MOST_LOST_RACES && isBeingShared(now))) {
      allBoundAt = now;
    }
    boolean known = state.connectionsAtServerFull >= 0 && now - state.serverFullAt < BELIEVED_FOR;
    if (!roomMade) {
      places = state.total() - 1;
    } else {
      // The total may include another key's open that has won the race for this place.
      places = known ? Math.min(places, state.total()) : state.total();
    }
    subPool.limitedUntil = now + KEY_BOUND_FOR;
    state.serverFullAt = now;
    state.serverStillFull = true;
    state.connectionsAtServerFull = state.slots.size();
  }

  /** Keeps a key that has lost a connection below the cap from racing to get the place back. */
  @GuardedBy(HELD)
  void placeTakenFrom(SubPool<?, ?> owner, long now) {
    long until = now + 2 * state.usualConnectTime;
    if (state.hasFreePlace() && until - owner.limitedUntil > 0) {
      owner.limitedUntil = until;
    }
  }

  @GuardedBy(HELD)
  void connected(SubPool<?, ?> subPool, boolean roomMade, long now) {
    if (roomMade && binds(subPool, now)) {
      roomHelped = true;
      roomHelpedAt = now;
    }
    places = Math.max(places, state.slots.size());
    state.serverStillFull = false;
  }

  /** Whether places are changing hands, so that a refusal is only a lost race for one. */
  @GuardedBy(HELD)
  boolean isBeingShared(long now) {
    return roomHelped && now - roomHelpedAt < BELIEVED_FOR;
  }

  /** The most places that the pool may have after an open of this key, by {@code maxTotal} too. */
  @GuardedBy(HELD)
  int capFor(SubPool<?, ?> subPool, long now) {
    int maxTotal = state.attainable();
    return isInForce(subPool, now) ? Math.min(places, maxTotal) : maxTotal;
  }

  /** Whether the key may open a connection without closing another. */
  @GuardedBy(HELD)
  boolean hasRoom(SubPool<?, ?> subPool, long now) {
    return state.hasFreePlace() && (state.total() < places || !isInForce(subPool, now));
  }

  /** A key that has nobody to take a place from can only try again. */
  @GuardedBy(HELD)
  private boolean isInForce(SubPool<?, ?> subPool, long now) {
    Backoff backoff = subPool.backoff;
    return (binds(subPool, now) || now - allBoundAt < ALL_KEYS_BOUND_FOR)
        && state.connectionsAtServerFull >= 0
        && state.total() > subPool.size() + subPool.closing
        && (now - state.serverFullAt < BELIEVED_FOR
            || (backoff.cause() == Backoff.Cause.SERVER_FULL
                && now - backoff.retryAt() < BELIEVED_FOR));
  }
}
