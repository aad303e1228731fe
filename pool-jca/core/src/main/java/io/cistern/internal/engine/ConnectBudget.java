package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Limits the opens of one class of keys that are not known to work. An open cannot be cancelled and
 * holds its place until its time limit, so the limit has to apply before the open begins.
 *
 * <ul>
 *   <li>The class may always have a tenth of the cap in opens. Each success lets two more start for
 *       as long as keys are queuing, so many healthy keys soon connect side by side.
 *   <li>Stalled opens may hold a fifth of the cap. Keys that arrive after the latest stall are
 *       unlikely to share its cause, and may go on until half the cap has stalled.
 *   <li>A run of failures beside working keys pauses the class, since failed logins cost processor
 *       time here and on the server.
 * </ul>
 */
final class ConnectBudget {
  /** Which places an open may have. A free place will always do. */
  enum Reach {
    /** The place of a connection that has been idle for as long as an open may hang. */
    LONG_IDLE,
    /** The place of an idle connection whose key is not in steady use. */
    NOT_BUSY,
    ANY_IDLE
  }

  private static final int FAILURES_IN_A_RUN = 3;
  private static final int PAUSE_PER_FAILED_NANO = 19;
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(2);

  /** Whether the keys of the class worked when they were last used, and so probably still do. */
  private final boolean trusted;

  @GuardedBy(HELD)
  private int underWay;

  @GuardedBy(HELD)
  private int stalled;

  /** How many opens recent successes allow beyond the tenth of the cap. */
  @GuardedBy(HELD)
  private int credit;

  @GuardedBy(HELD)
  private int failuresInARow;

  /** Whether an open has stalled, and none has succeeded since the last stalled one ended. */
  @GuardedBy(HELD)
  private boolean hanging;

  /** When the latest stall would have shown if its key had not had to wait for a turn. */
  @GuardedBy(HELD)
  private long stalledAt;

  @GuardedBy(HELD)
  private long pausedUntil;

  ConnectBudget(boolean trusted, long now) {
    this.trusted = trusted;
    pausedUntil = now;
  }

  /** The most opens that one key, or the whole class in further opens, may have at a time. */
  static int quarterOf(int cap) {
    return Math.max(cap > 2 ? 2 : 1, cap / 4);
  }

  /**
   * Says which places a key's only open may have, or with null that the key must wait.
   *
   * @param since when the key's first waiter arrived
   * @param queued how many keys of the class want a place
   * @param elsewhere how many opens of another class count against the same tenth of the cap
   * @param cold whether no key has a connection to lose or a need for room
   */
  @GuardedBy(HELD)
  @Nullable Reach reach(long since, int queued, int elsewhere, boolean cold, int cap, long now) {
    if (now - pausedUntil < 0) {
      return null;
    }
    int tenth = Math.max(1, cap / 10);
    if (underWay + elsewhere < tenth) {
      return Reach.ANY_IDLE;
    }
    if (underWay - stalled - tenth < credit) {
      boolean afterStall = stalled > 0 && (since - stalledAt >= 0 || credit > 0);
      // A long queue behind a stalled open is likely to be a flood, which gets no busy connection.
      boolean promising =
          stalled == 0
              ? trusted && elsewhere == 0
              : afterStall && (queued <= 2 * tenth || credit > 0);
      if (stalled < 2 * tenth) {
        return promising && underWay < Math.min(cap / 2, stalled == 0 ? burst(cap) : cap)
            ? Reach.ANY_IDLE
            : Reach.NOT_BUSY;
      }
      if (afterStall && stalled < cap / 2) {
        return trusted ? Reach.NOT_BUSY : Reach.LONG_IDLE;
      }
    }
    boolean harmless =
        (cold && !hanging) || (trusted && underWay < Math.min(cap / 2, burst(cap)) && stalled == 0);
    return harmless && !isFailing() ? Reach.LONG_IDLE : null;
  }

  /** Retries that hang leave a tenth of the cap to keys that have not been tried. */
  @GuardedBy(HELD)
  boolean allowsRetry(int cap) {
    return stalled < burst(cap);
  }

  /** Half the cap, less a tenth that is kept for the keys that come after a stall. */
  private static int burst(int cap) {
    int tenth = Math.max(1, cap / 10);
    return Math.max(2 * tenth, cap / 2 - tenth);
  }

  /** Whether a free place may go to a second open of one key, or to an open for its minimum. */
  @GuardedBy(HELD)
  boolean allowsOpenInSparePlace(int cap, long now) {
    return underWay < quarterOf(cap) && now - pausedUntil >= 0;
  }

  @GuardedBy(HELD)
  int underWay() {
    return underWay;
  }

  @GuardedBy(HELD)
  boolean isHanging() {
    return hanging;
  }

  @GuardedBy(HELD)
  boolean isFailing() {
    return failuresInARow >= FAILURES_IN_A_RUN;
  }

  @GuardedBy(HELD)
  long stalledAt() {
    return stalledAt;
  }

  @GuardedBy(HELD)
  void count(int sign, boolean isStalled) {
    underWay += sign;
    stalled += isStalled ? sign : 0;
  }

  @GuardedBy(HELD)
  void resetCounts() {
    underWay = 0;
    stalled = 0;
  }

  @GuardedBy(HELD)
  void stalled(long at) {
    stalled++;
    stalledAt = hanging && stalledAt - at > 0 ? stalledAt : at;
    hanging = true;
    credit /= 2;
  }

  @GuardedBy(HELD)
  void succeeded(boolean wasStalled) {
    failuresInARow = 0;
    hanging = stalled > (wasStalled ? 1 : 0);
    credit = (int) Math.min(Integer.MAX_VALUE, credit + 2L);
  }

  /** Credit that is not used at once lapses, so that a later flood cannot spend it. */
  @GuardedBy(HELD)
  void queueEmptied() {
    credit = Math.min(credit, underWay - stalled);
  }

  /** Notes a failed open, and with {@code nanosToPace} above zero may pause the class for it. */
  @GuardedBy(HELD)
  void failed(long nanosToPace, long now) {
    failuresInARow = Math.min(failuresInARow + 1, FAILURES_IN_A_RUN);
    credit /= 2;
    if (isFailing()) {
      long pause = Math.max(0, pausedUntil - now) + PAUSE_PER_FAILED_NANO * nanosToPace;
      pausedUntil = now + Math.min(LONGEST_PAUSE, pause);
    }
  }
}
