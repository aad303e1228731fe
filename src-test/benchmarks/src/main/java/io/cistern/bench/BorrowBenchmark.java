package io.cistern.bench;

import java.sql.Connection;
import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Threads;

/** Borrow and close. */
public class BorrowBenchmark extends StubPool {
  @Benchmark
  public Connection oneThread() throws SQLException {
    return Pools.borrowAndClose(source);
  }

  @Benchmark
  @Threads(2)
  public Connection twoThreads() throws SQLException {
    return Pools.borrowAndClose(source);
  }
}
