package io.cistern.redis.benchmarks;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;

/** Each family of commands from 64 threads. Those on collections are a write and then a read. */
@Threads(64)
public class TemplateBenchmark extends Contender {
  @Param({"cistern", "spring", "jedis"})
  public String pool;

  private Client client;

  @Override
  void connect() {
    client = standalone(pool);
    for (int i = 0; i < 10; i++) {
      client.sortedSet("sorted", "member" + i);
      client.hash("hash", "field" + i, VALUE);
    }
  }

  @Benchmark
  public Object get() {
    return client.get(KEY);
  }

  @Benchmark
  public void set() {
    client.set(KEY, VALUE);
  }

  @Benchmark
  public Object list() {
    return client.list("list", VALUE);
  }

  @Benchmark
  public Object setMember() {
    return client.setMember("set", VALUE);
  }

  @Benchmark
  public Object sortedSet() {
    return client.sortedSet("sorted", "member0");
  }

  @Benchmark
  public Object hash() {
    return client.hash("hash", "field0", VALUE);
  }

  @Benchmark
  public Object script() {
    return client.script("counter");
  }

  @Benchmark
  public Object transaction() {
    return client.transaction("counter");
  }
}
