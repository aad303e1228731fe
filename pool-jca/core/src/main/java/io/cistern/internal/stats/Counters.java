package io.cistern.internal.stats;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The totals that a pool and each of its keys keep. The owner's lock guards them. */
public final class Counters {
  /** A failed connect. */
  public record Failure(Instant time, Throwable cause) {
    /** A driver may say only that the attempt failed, so the root cause is named too. */
    @Override
    public String toString() {
      Throwable root =
          Stream.iterate(cause, Objects::nonNull, Throwable::getCause)
              .limit(20)
              .reduce(cause, (outer, inner) -> inner);
      String reason = root.getMessage();
      boolean told = reason == null || cause.toString().contains(reason);
      return time + " " + cause + (told ? "" : " (" + root + ")");
    }
  }

  /** The borrows of connections that are gone, less those from before the last reset. */
  public long borrowed;

  public long created;
  public long destroyed;
  public long timeouts;
  public @Nullable Failure lastFailure;

  /** The most connections of the whole pool that were seen borrowed at once. */
  public int peakActive;

  public void sawActive(int active) {
    if (active > peakActive) {
      peakActive = active;
    }
  }

  public void failed(Throwable failure) {
    lastFailure = new Failure(Instant.now().truncatedTo(ChronoUnit.SECONDS), failure);
  }

  /** Counts a closed connection, and the borrows that it had. */
  public void closed(long borrows) {
    borrowed += borrows;
    destroyed++;
  }

  public void reset(long borrowsOfOpenConnections) {
    borrowed = -borrowsOfOpenConnections;
    created = 0;
    destroyed = 0;
    timeouts = 0;
    peakActive = 0;
  }
}
