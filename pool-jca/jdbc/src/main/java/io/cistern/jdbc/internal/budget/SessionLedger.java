package io.cistern.jdbc.internal.budget;

import io.cistern.internal.runtime.Deadline;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Counts one member's pooled sessions as the database counts them. The monitor guards all fields.
 *
 * <ul>
 *   <li>A session counts from before its login until the database no longer lists it, which is
 *       later than the engine frees its place.
 *   <li>A login begins only while the count is below the allowance, and the allowance is never
 *       above the member's published claim.
 *   <li>An allowance expires before other members may take this member for frozen.
 * </ul>
 */
final class SessionLedger {
  private static final long ALLOWANCE_LASTS = PeerMonitor.SUSPECT_AFTER / 2;

  private final Set<SessionId> open = new HashSet<>();

  private final Map<SessionId, Long> closedAt = new HashMap<>();

  /** The logins under way, and the open sessions that have no known id. */
  private int unnamed;

  private int allowance;

  private long confirmedAt;

  /** A login that has been failed no longer counts, though its thread has yet to wake. */
  private int waiting;

  private long failures;

  private @Nullable Exception failure;

  /** Counts a login that is about to begin, if the allowance has room for it. */
  synchronized boolean tryBeginLogin(long now) {
    boolean allowed = count() < allowance && now - confirmedAt < ALLOWANCE_LASTS;
    unnamed += allowed ? 1 : 0;
    return allowed;
  }

  /**
   * Waits for room for a login. Returns false if the deadline passes first.
   *
   * @param beforeWait tells the control thread that a login waits
   * @throws Exception the reason why the member has meanwhile failed to join, or has no share
   */
  synchronized boolean beginLogin(Deadline deadline, Runnable beforeWait) throws Exception {
    long failuresBefore = failures;
    waiting++;
    try {
      for (boolean told = false; !tryBeginLogin(System.nanoTime()); told = true) {
        if (failure != null && failures != failuresBefore) {
          throw failure;
        } else if (deadline.hasPassed()) {
          return false;
        } else if (!told) {
          beforeWait.run();
        }
        TimeUnit.NANOSECONDS.timedWait(this, deadline.nanosLeft());
      }
      return true;
    } finally {
      if (failures == failuresBefore) {
        waiting--;
      }
    }
  }

  /** Notes a login's session, and tells whether the session is now counted under its id. */
  synchronized boolean loggedIn(@Nullable SessionId id) {
    if (id != null && open.add(id)) {
      // A proxy gives the session of a closed connection to the next connection.
      closedAt.remove(id);
      unnamed--;
      return true;
    }
    return false;
  }

  /** Notes that a connection is about to close. A null id also stands for a failed login. */
  synchronized void closing(@Nullable SessionId id, long now) {
    if (id == null) {
      unnamed--;
      notifyAll();
    } else if (open.remove(id)) {
      closedAt.put(id, now);
    }
  }

  /** Stops counting sessions that the database does not have, and tells whether any was open. */
  synchronized boolean forget(Collection<SessionId> gone) {
    boolean wasOpen = false;
    for (SessionId id : gone) {
      closedAt.remove(id);
      wasOpen |= open.remove(id);
    }
    notifyAll();
    return wasOpen;
  }

  /** Stops counting closed sessions, unless a proxy has meanwhile given them to new connections. */
  synchronized void forgetClosed(Set<SessionId> ended) {
    if (closedAt.keySet().removeAll(ended)) {
      notifyAll();
    }
  }

  /** Sets the allowance, and returns the least that the member must go on claiming. */
  synchronized int allow(int sessions, long confirmedAt) {
    allowance = sessions;
    this.confirmedAt = confirmedAt;
    notifyAll();
    return Math.max(sessions, count());
  }

  /** Ends the waits of the logins that wait now. */
  synchronized void failWaiting(Exception reason) {
    failure = reason;
    failures++;
    waiting = 0;
    notifyAll();
  }

  synchronized int count() {
    return unnamed + open.size() + closedAt.size();
  }

  /** The sessions that the pool has, or is opening. */
  synchronized int inUse() {
    return unnamed + open.size();
  }

  synchronized boolean hasWaitingLogin() {
    return waiting > 0;
  }

  /** The allowance that would let all waiting logins begin, or zero if none waits. */
  synchronized int neededByLogins() {
    return waiting == 0 ? 0 : inUse() + waiting;
  }

  synchronized List<SessionId> ids() {
    List<SessionId> ids = new ArrayList<>(open);
    ids.addAll(closedAt.keySet());
    return ids;
  }

  /** The closed sessions that may still exist, each with the time of its close. */
  synchronized Map<SessionId, Long> closed() {
    return new HashMap<>(closedAt);
  }
}
