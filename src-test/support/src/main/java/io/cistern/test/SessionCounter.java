package io.cistern.test;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Samples the database's own count of some sessions, every 10 ms. */
public final class SessionCounter implements AutoCloseable {
  private final AtomicInteger most = new AtomicInteger();
  private final AtomicInteger samples = new AtomicInteger();
  private final CompletableFuture<?> sampling;
  private volatile int latest;
  private volatile boolean closed;

  public SessionCounter(Database database, String countQuery) {
    this(database, countQuery, false);
  }

  private SessionCounter(Database database, String countQuery, boolean reconnects) {
    sampling =
        CompletableFuture.runAsync(
            () -> sampleUntilClosed(database, countQuery, reconnects),
            task -> new Thread(task).start());
  }

  /** Returns a counter that logs in again whenever it has lost the server. */
  public static SessionCounter acrossRestarts(Database database, String countQuery) {
    return new SessionCounter(database, countQuery, true);
  }

  public int latest() {
    return latest;
  }

  public int most() {
    return most.get();
  }

  public int samples() {
    return samples.get();
  }

  private void sampleUntilClosed(Database database, String countQuery, boolean reconnects) {
    while (!closed) {
      try (Connection connection = database.connect();
          PreparedStatement count = connection.prepareStatement(countQuery)) {
        while (!closed) {
          sample(count);
          pause();
        }
      } catch (SQLException e) {
        if (!reconnects) {
          throw new IllegalStateException(e);
        }
        pause();
      }
    }
  }

  private void sample(PreparedStatement count) throws SQLException {
    try (ResultSet row = count.executeQuery()) {
      row.next();
      latest = row.getInt(1);
      most.accumulateAndGet(latest, Math::max);
      samples.incrementAndGet();
    }
  }

  private static void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
  }

  /** Fails if the sampling has failed. */
  @Override
  public void close() {
    closed = true;
    sampling.join();
  }
}
