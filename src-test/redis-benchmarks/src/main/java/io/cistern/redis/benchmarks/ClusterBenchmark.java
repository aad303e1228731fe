package io.cistern.redis.benchmarks;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;

/** GET of 1,000 keys on three masters, from 64 threads. */
@Threads(64)
public class ClusterBenchmark extends Contender {
  private static final List<String> KEYS = IntStream.range(0, 1000).mapToObj(i -> KEY + i).toList();

  @Param({"cistern", "spring", "jedis"})
  public String pool;

  private Client client;

  @Override
  void connect() {
    client = cluster(pool);
    KEYS.forEach(key -> client.set(key, VALUE));
  }

  @Benchmark
  public Object get() {
    return client.get(KEYS.get(ThreadLocalRandom.current().nextInt(KEYS.size())));
  }
}
