package io.cistern.redis.benchmarks;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;

/** Each family of commands from 64 threads. */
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

  /** Writes and reads a list, a set, a sorted set and a hash, and runs a script. */
  @Benchmark
  @OperationsPerInvocation(9)
  public Object collectionsAndScript() {
    client.list("list", VALUE);
    client.setMember("set", VALUE);
    client.sortedSet("sorted", "member0");
    client.hash("hash", "field0", VALUE);
    return client.script("counter");
  }

  @Benchmark
  public Object transaction() {
    return client.transaction("counter");
  }
}
