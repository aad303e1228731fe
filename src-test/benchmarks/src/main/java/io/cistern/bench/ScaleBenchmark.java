package io.cistern.bench;

import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;

/** Borrow, prepare, query and close, with more threads than cores on small and large pools. */
public class ScaleBenchmark extends StubPool {
  @Param({"1", "10", "500"})
  public int connections;

  @Override
  int size() {
    return connections;
  }

  @Benchmark
  @Threads(16)
  public int threads16() throws SQLException {
    return Pools.query(source, SQL);
  }

  @Benchmark
  @Threads(256)
  public int threads256() throws SQLException {
    return Pools.query(source, SQL);
  }
}
