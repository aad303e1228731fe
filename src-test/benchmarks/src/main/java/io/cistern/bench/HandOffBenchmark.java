package io.cistern.bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;

/** Each thread closes the connection that the other borrowed. */
public class HandOffBenchmark extends StubPool {
  private final AtomicReference<Connection> passed = new AtomicReference<>();

  @Benchmark
  @Threads(2)
  public void closeOnAnotherThread() throws SQLException {
    Connection other = passed.getAndSet(source.getConnection());
    if (other != null) {
      other.close();
    }
  }

  @TearDown(org.openjdk.jmh.annotations.Level.Iteration)
  public void closeLast() throws SQLException {
    Connection last = passed.getAndSet(null);
    if (last != null) {
      last.close();
    }
  }
}
