package io.cistern.jdbc.internal.budget;

import java.util.concurrent.TimeUnit;

/**
 * How often a member reads the registry, in nanoseconds. A reading grows with the number of
 * members, so a large cluster reads less often.
 *
 * @param urgent while the member waits for room that it is due
 * @param unsatisfied while the member wants more than its fair share, or has more
 * @param calm otherwise
 */
record Periods(long urgent, long unsatisfied, long calm) {
  /** How often a member looks for the alert. That statement also shows that the member is alive. */
  static final long POLL = TimeUnit.MILLISECONDS.toNanos(200);

  static Periods of(int members) {
    return new Periods(
        millis(members, 50, 200), millis(3 * members, 200, 600), millis(25 * members, 1000, 5000));
  }

  private static long millis(int millis, int least, int most) {
    return TimeUnit.MILLISECONDS.toNanos(Math.max(least, Math.min(most, millis)));
  }
}
