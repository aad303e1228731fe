package io.cistern.redis.benchmarks;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Ports;
import io.cistern.test.Redis;
import io.cistern.test.RedisCluster;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.BenchmarkParams;

/** What the benchmarks share: their timing, and a server and a client for each fork. */
@State(Scope.Benchmark)
@Fork(
    value = 3,
    jvmArgsAppend = {"-Xms1g", "-Xmx1g"})
@Warmup(iterations = 1, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public abstract class Contender {
  static final String KEY = "customer:12345";
  static final String VALUE = "v".repeat(64);

  private static final int ROUNDS = 8;
  private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  abstract void connect();

  /**
   * Connects, and warms up in rounds. Beside 64 busy threads the compiler gets a 65th of the
   * processors, and figures rise and fall for ten seconds, so several threads rest for half of each
   * round.
   */
  @Setup
  public void rehearse(BenchmarkParams run) throws Exception {
    connect();
    Method work = getClass().getMethod(run.getBenchmark().replaceAll(".*\\.", ""));
    long rest = run.getThreads() > 1 ? ROUND_NANOS / 2 : 0;
    int rounds = rest > 0 ? ROUNDS : ROUNDS / 2;
    ExecutorService threads = Executors.newFixedThreadPool(run.getThreads());
    try {
      for (int round = 0; round < rounds; round++) {
        long end = System.nanoTime() + ROUND_NANOS - rest;
        Callable<Object> loop =
            () -> {
              while (System.nanoTime() < end) {
                work.invoke(this);
              }
              return this;
            };
        for (Future<?> done : threads.invokeAll(Collections.nCopies(run.getThreads(), loop))) {
          done.get();
        }
        TimeUnit.NANOSECONDS.sleep(rest);
      }
    } finally {
      threads.shutdown();
    }
  }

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

  /** A pool with default settings, on a server of its own. */
  final CisternRedis cistern() {
    String url = server().url();
    CisternRedis pool = closing(new CisternRedis());
    pool.setUrl(url);
    return pool;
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
