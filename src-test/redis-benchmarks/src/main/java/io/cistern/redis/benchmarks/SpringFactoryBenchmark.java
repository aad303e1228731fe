package io.cistern.redis.benchmarks;

import io.cistern.spring.redis.CisternRedisConnectionFactory;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/** Spring's own template, on Cistern's connection factory and on Spring's. */
@Threads(64)
@Warmup(iterations = 4, time = 1)
public class SpringFactoryBenchmark extends Contender {
  @Param({"cistern", "spring"})
  public String pool;

  private Client client;

  @Override
  void connect() {
    client =
        pool.equals("cistern")
            ? closing(new SpringClient(new CisternRedisConnectionFactory(cistern())))
            : standalone(pool);
  }

  @Benchmark
  public Object get() {
    return client.get(KEY);
  }

  @Benchmark
  public Object transaction() {
    return client.transaction("counter");
  }
}
