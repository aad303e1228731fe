package io.cistern.suite;

import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Samples the database's own count of some sessions, every 10 ms. */
final class SessionCounter implements AutoCloseable {
  private final AtomicInteger most = new AtomicInteger();
  private final CompletableFuture<?> sampling;
  private volatile int latest;
  private volatile boolean closed;

  SessionCounter(Database database, String countQuery) {
    sampling =
        CompletableFuture.runAsync(
            () -> sample(database, countQuery), task -> new Thread(task).start());
  }

  int latest() {
    return latest;
  }

  int most() {
    return most.get();
  }

  private void sample(Database database, String countQuery) {
    try (Connection connection = database.connect()) {
      while (!closed) {
        latest = Integer.parseInt(PoolFixture.query(connection, countQuery));
        most.accumulateAndGet(latest, Math::max);
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Fails if the sampling has failed. */
  @Override
  public void close() {
    closed = true;
    sampling.join();
  }
}
