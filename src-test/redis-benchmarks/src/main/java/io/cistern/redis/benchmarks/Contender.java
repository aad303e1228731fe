package io.cistern.redis.benchmarks;

import io.cistern.test.Ports;
import io.cistern.test.Redis;
import io.cistern.test.RedisCluster;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** What the benchmarks share: their timing, and a server and a client for each fork. */
@State(Scope.Benchmark)
@Fork(
    value = 3,
    jvmArgsAppend = {"-Xms1g", "-Xmx1g"})
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 3, time = 1)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public abstract class Contender {
  static final String KEY = "customer:12345";
  static final String VALUE = "v".repeat(64);

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  final <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  /** A server that has {@link #KEY}. */
  final Redis server() {
    Redis server = closing(Redis.start());
    server.cli("set", KEY, VALUE);
    return server;
  }

  final Client standalone(String pool) {
    return closing(Client.open(pool, Ports.HOST, server().port(), false));
  }

  final Client cluster(String pool) {
    RedisCluster cluster = closing(RedisCluster.start(0, Duration.ofMinutes(1)));
    return closing(Client.open(pool, Ports.HOST, cluster.masters().get(0).port(), true));
  }

  @TearDown
  public void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }
}
