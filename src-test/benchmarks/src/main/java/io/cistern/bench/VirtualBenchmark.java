package io.cistern.bench;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;

/** A new virtual thread for each borrow. It needs JDK 21 or later. */
public class VirtualBenchmark extends StubPool {
  private static final int THREADS = 1000;

  @Benchmark
  @OperationsPerInvocation(THREADS)
  public void threadPerBorrow() throws Exception {
    Timing.inParallel(Timing.virtualThreads(), THREADS, () -> Pools.query(source, SQL));
  }
}
