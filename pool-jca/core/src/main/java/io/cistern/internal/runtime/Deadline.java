package io.cistern.internal.runtime;

import java.util.concurrent.TimeUnit;

/** The moment by which a wait must end, on the clock of {@link System#nanoTime}. Immutable. */
public final class Deadline {
  private final long start;
  private final long limitNanos;

  private Deadline(long start, long limitNanos) {
    this.start = start;
    this.limitNanos = limitNanos;
  }

  /** Ends a time after the given start. {@code Long.MAX_VALUE} never ends. */
  public static Deadline after(long startNanos, long limitNanos) {
    return new Deadline(startNanos, limitNanos);
  }

  /** Returns zero once the deadline has passed. */
  public long nanosLeft() {
    return Math.max(0, limitNanos - Math.max(0, System.nanoTime() - start));
  }

  public long millisLeft() {
    return TimeUnit.NANOSECONDS.toMillis(nanosLeft());
  }

  public boolean hasPassed() {
    return nanosLeft() == 0;
  }
}
