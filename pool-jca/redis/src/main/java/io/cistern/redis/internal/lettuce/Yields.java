package io.cistern.redis.internal.lettuce;

import java.util.concurrent.TimeUnit;

/**
 * Yields the processor for as long as that pays. Among callers who all wait for Redis, a yield is
 * cheaper than a wake-up. Beside threads that compute it costs a whole time slice, so a slow yield
 * pauses all yielding, and for longer each time. Processors are shared, so the state is static. It
 * is only a hint, and racing updates may be lost.
 */
public final class Yields {
  private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long NANOS_PER_CALLER = TimeUnit.MICROSECONDS.toNanos(10);
  private static final long SHORTEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(1);

  /** A slow yield that begins this soon after a pause shows that the pause was too short. */
  private static final long RELAPSE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  private static volatile long pausedUntil = System.nanoTime();
  private static volatile long pause = SHORTEST_PAUSE;

  private Yields() {}

  /**
   * Yields once, or returns false at once during a pause.
   *
   * @param callers how many callers may each take a short turn meanwhile
   */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
  public static boolean tryYield(int callers) {
    long start = System.nanoTime();
    long resumed = pausedUntil;
    if (start - resumed < 0) {
      return false;
    }
    Thread.yield();
    long end = System.nanoTime();
    if (end - start > SLOW_NANOS + callers * NANOS_PER_CALLER && resumed == pausedUntil) {
      long next =
          start - resumed < RELAPSE_NANOS ? Math.min(pause * 2, LONGEST_PAUSE) : SHORTEST_PAUSE;
      pause = next;
      pausedUntil = end + next;
    }
    return true;
  }
}
