package io.cistern.internal.runtime;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets a few reports through in each period, and counts the rest. Only one thread at a time may use
 * an instance.
 */
public final class RateLimit {
  private static final long PERIOD = TimeUnit.SECONDS.toNanos(10);

  private final Ticker ticker;
  private final int perPeriod;
  private long periodStart;
  private int passed;
  private long skipped;

  public RateLimit(Ticker ticker, int perPeriod) {
    this.ticker = ticker;
    this.perPeriod = perPeriod;
  }

  /** Counts reports that the caller has already left out. */
  public void countSkipped(long reports) {
    skipped += reports;
  }

  /**
   * Returns the message with the number of reports skipped before it, or null if this report is
   * skipped too.
   */
  public @Nullable String pass(String message) {
    long now = ticker.nanos();
    if (passed == 0 || now - periodStart >= PERIOD) {
      periodStart = now;
      passed = 0;
    }
    if (passed == perPeriod) {
      skipped++;
      return null;
    }
    passed++;
    String note = skipped == 0 ? "" : " (" + skipped + " more like this were not reported)";
    skipped = 0;
    return message + note;
  }
}
