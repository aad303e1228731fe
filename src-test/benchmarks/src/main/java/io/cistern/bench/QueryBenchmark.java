package io.cistern.bench;

import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Threads;

/** Borrow, prepare, query and close. */
public class QueryBenchmark extends StubPool {
  @Benchmark
  public int oneThread() throws SQLException {
    return Pools.query(source, SQL);
  }

  @Benchmark
  @Threads(2)
  public int twoThreads() throws SQLException {
    return Pools.query(source, SQL);
  }
}
