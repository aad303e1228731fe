package io.cistern.internal.stats;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The totals that a pool and each of its keys keep. Guarded by the pool's lock. */
public final class Counters {
  /** The borrows of connections that are gone, less those from before the last reset. */
  public long borrowed;

  public long created;
  public long destroyed;
  public long timeouts;
  public @Nullable Throwable lastFailure;
  public @Nullable Instant lastFailureTime;

  /** Written without the lock too: a lost update only lowers a figure that is seen, not exact. */
  public int peakActive;

  public void sawActive(int active) {
    if (active > peakActive) {
      peakActive = active;
    }
  }

  public void failed(Throwable failure) {
    lastFailure = failure;
    lastFailureTime = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  }

  public String describeFailure() {
    return lastFailure == null ? "" : lastFailureTime + " " + lastFailure;
  }

  public void reset(long borrowsOfOpenConnections) {
    borrowed = -borrowsOfOpenConnections;
    created = 0;
    destroyed = 0;
    timeouts = 0;
    peakActive = 0;
  }
}
