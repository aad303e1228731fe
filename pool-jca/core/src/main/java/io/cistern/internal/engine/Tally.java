package io.cistern.internal.engine;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The totals that a pool and each of its keys keep. Guarded by the pool's lock. */
final class Tally {
  /** The borrows of connections that are gone, less those from before the last reset. */
  long borrowed;

  long created;
  long destroyed;
  long timeouts;
  @Nullable Throwable lastFailure;
  @Nullable Instant lastFailureTime;

  /** Written without the lock too: a lost update only lowers a figure that is seen, not exact. */
  int peakActive;

  void sawActive(int active) {
    if (active > peakActive) {
      peakActive = active;
    }
  }

  void failed(Throwable failure) {
    lastFailure = failure;
    lastFailureTime = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  }

  String describeFailure() {
    return lastFailure == null ? "" : lastFailureTime + " " + lastFailure;
  }

  void reset(long borrowsOfOpenConnections) {
    borrowed = -borrowsOfOpenConnections;
    created = 0;
    destroyed = 0;
    timeouts = 0;
    peakActive = 0;
  }
}
