package io.cistern.servers.soak.app;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import jakarta.enterprise.context.Dependent;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Counts what the requests have met, and times their borrows.
 *
 * <p>No pool can keep a deadline while its JVM stands still, in a collection or for want of a
 * processor. A thread that only ticks measures such stalls, and they are not charged to a borrow.
 */
@Dependent
public class Meters {
  /** What shows that a feature has been exercised. */
  public enum Event {
    CONNECTION_LENT_ON,
    PINNED_HANDLE_RESTED,
    KEPT_HANDLE_MOVED,
    KEPT_HANDLE_KEPT_STATE,
    KEPT_HANDLE_READ_ON,
    NESTED_TRANSACTION,
    STATE_LEFT_BY_STORED_CODE,
    STATE_LEFT_BY_NEW_ROUTINE,
    READ_ON_REPLICA,
    READ_ON_PRIMARY,
    WRITE_AWAITED_ON_REPLICA
  }

  private static final long TICK = MILLISECONDS.toNanos(10);

  /** Only the part of a gap between two ticks that is beyond this counts as a stall. */
  private static final long USUAL_GAP = MILLISECONDS.toNanos(100);

  private static final Map<Event, Long> COUNTS = new ConcurrentHashMap<>();

  // The class's monitor guards these.
  private static long tickedAt = System.nanoTime();
  private static long stalled;
  private static long slowest;
  private static String slowestOutcome = "";

  static {
    Thread ticker = new Thread(Meters::tick, "soak-ticker");
    ticker.setDaemon(true);
    ticker.start();
  }

  public String countOf(String event) {
    return COUNTS.getOrDefault(Event.valueOf(event), 0L).toString();
  }

  /** The milliseconds of the slowest borrow since the last call, and how it ended. */
  public String takeSlowestBorrow() {
    synchronized (Meters.class) {
      String answer = NANOSECONDS.toMillis(slowest) + " ms, " + slowestOutcome;
      slowest = 0;
      return answer;
    }
  }

  static void count(Event event) {
    COUNTS.merge(event, 1L, Long::sum);
  }

  static <T> T timed(Callable<T> borrow) throws Exception {
    long stalledBefore = stalledSoFar();
    long start = System.nanoTime();
    try {
      T connection = borrow.call();
      note(System.nanoTime() - start, stalledBefore, "lent");
      return connection;
    } catch (Exception e) {
      note(System.nanoTime() - start, stalledBefore, e);
      throw e;
    }
  }

  private static synchronized void note(long nanos, long stalledBefore, Object outcome) {
    long stall = stalledSoFar() - stalledBefore;
    if (nanos - stall > slowest) {
      slowest = nanos - stall;
      slowestOutcome =
          "beside a stall of %d ms, at %s: %s"
              .formatted(NANOSECONDS.toMillis(stall), Instant.now(), outcome);
    }
  }

  /** Includes a stall from which the ticker has yet to wake. */
  private static synchronized long stalledSoFar() {
    return stalled + Math.max(0, System.nanoTime() - tickedAt - USUAL_GAP);
  }

  private static void tick() {
    while (true) {
      LockSupport.parkNanos(TICK);
      synchronized (Meters.class) {
        stalled = stalledSoFar();
        tickedAt = System.nanoTime();
      }
    }
  }
}
