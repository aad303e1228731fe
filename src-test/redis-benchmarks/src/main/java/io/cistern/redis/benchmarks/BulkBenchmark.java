package io.cistern.redis.benchmarks;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Pipelines and large values, from 4 threads, beside Jedis, which is the faster peer at each. These
 * calls are few, so they take longer to reach the optimizing compiler.
 */
@Threads(4)
@Warmup(iterations = 3, time = 1)
@OutputTimeUnit(TimeUnit.SECONDS)
public class BulkBenchmark extends Contender {
  private static final String MEGABYTE = "v".repeat(1 << 20);

  @Param({"cistern", "jedis"})
  public String pool;

  private Client client;

  @Override
  void connect() {
    client = standalone(pool);
    client.set("large", MEGABYTE);
  }

  @Benchmark
  public Object pipelineOf10() {
    return client.pipeline(KEY, 10);
  }

  @Benchmark
  public Object pipelineOf10000() {
    return client.pipeline(KEY, 10_000);
  }

  @Benchmark
  public Object getMegabyte() {
    return client.get("large");
  }

  @Benchmark
  public void setMegabyte() {
    client.set("large", MEGABYTE);
  }

  @Benchmark
  public Object setAndGetMegabyte() {
    client.set("large", MEGABYTE);
    return client.get("large");
  }
}
