package io.cistern.bench;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.sql.DataSource;
import org.HdrHistogram.ConcurrentHistogram;

/** Measurements of whole pools that do not fit a microbenchmark's loop. */
final class Scenarios {
  private static final List<String> CONTENDERS = List.of("cistern", "hikari", "agroal");
  private static final Duration WARM_UP = Duration.ofSeconds(1);
  private static final Duration RUN = Duration.ofSeconds(3);

  private final Figures figures;
  private final int rounds;

  Scenarios(Figures figures, int rounds) {
    this.figures = figures;
    this.rounds = rounds;
  }

  /** Far more threads than connections, each running one small query after another. */
  void exhausted(boolean virtual) throws Exception {
    try (Postgres database = Postgres.start()) {
      Timing.untilCompiled(() -> exhaust(database, virtual, WARM_UP.dividedBy(2), new Figures()));
      for (int round = 0; round < rounds; round++) {
        exhaust(database, virtual, RUN, figures);
      }
    }
  }

  private static void exhaust(Postgres database, boolean virtual, Duration time, Figures figures)
      throws Exception {
    int threads = virtual ? 1000 : 200;
    String work = "Exhausted pool, " + threads + (virtual ? " virtual" : "") + " threads, ";
    for (String name : CONTENDERS) {
      DataSource pool = Pools.onPostgres(name, database, database.port(), 8);
      hammer(pool, virtual, threads, time.dividedBy(3));
      ConcurrentHistogram waits = hammer(pool, virtual, threads, time);
      figures.add(
          work + "throughput", "queries/s", name, waits.getTotalCount() * 1e3 / time.toMillis());
      figures.add(work + "p99.9 wait", "ms", name, waits.getValueAtPercentile(99.9) / 1e6);
      figures.add(work + "longest wait", "ms", name, waits.getMaxValue() / 1e6);
      Pools.close(pool);
    }
  }

  private static ConcurrentHistogram hammer(
      DataSource pool, boolean virtual, int threads, Duration time) throws Exception {
    ConcurrentHistogram waits = new ConcurrentHistogram(TimeUnit.MINUTES.toNanos(1), 2);
    race(
        virtual ? Timing.virtualThreads() : Executors.newCachedThreadPool(),
        threads,
        time,
        () -> {
          long asked = System.nanoTime();
          try (Connection connection = pool.getConnection()) {
            waits.recordValue(System.nanoTime() - asked);
            Pools.query(connection, "select ?");
          }
        });
    return waits;
  }

  interface Step {
    void run() throws SQLException;
  }

  /** Has threads start together and repeat a step for a time. Returns when they started. */
  static long race(ExecutorService executor, int threads, Duration time, Step step)
      throws Exception {
    AtomicLong start = new AtomicLong();
    Phaser gate =
        new Phaser(threads) {
          @Override
          protected boolean onAdvance(int phase, int parties) {
            start.set(System.nanoTime());
            return true;
          }
        };
    Timing.inParallel(
        executor,
        threads,
        () -> {
          gate.arriveAndAwaitAdvance();
          while (System.nanoTime() - start.get() < time.toNanos()) {
            step.run();
          }
          return null;
        });
    return start.get();
  }

  /**
   * Stub queries with more threads than cores, by the wall clock: JMH overrates threads that rarely
   * run.
   */
  void manyThreads() throws Exception {
    for (int round = 0; round <= rounds; round++) {
      for (int size : round == 0 ? List.of(10) : List.of(1, 10, 500)) {
        for (int threads : List.of(16, 256)) {
          for (String name : CONTENDERS) {
            DataSource pool = Pools.onStub(name, StubDriver.URL, size);
            LongAdder done = new LongAdder();
            Step hundred =
                () -> {
                  for (int i = 0; i < 100; i++) {
                    Pools.query(pool, StubPool.SQL);
                  }
                  done.add(100);
                };
            race(Executors.newCachedThreadPool(), threads, WARM_UP.dividedBy(2), hundred);
            done.reset();
            long start = race(Executors.newCachedThreadPool(), threads, WARM_UP, hundred);
            if (round > 0) {
              figures.add(
                  "Query, " + threads + " threads, pool of " + size,
                  "ops/us",
                  name,
                  done.sum() * 1e3 / (System.nanoTime() - start));
            }
            Pools.close(pool);
          }
        }
      }
    }
  }

  /** Fifty requests at once, on a pool of 50 whose connects take 150 ms. */
  void coldBursts() throws Exception {
    for (String name : Pools.NAMES) {
      // The first burst also loads the pool's classes.
      coldBurst(name, false, Duration.ofMillis(2), new Figures());
    }
    for (int round = 0; round < rounds; round++) {
      for (boolean used : List.of(false, true)) {
        for (int millis : List.of(2, 200)) {
          for (String name : Pools.NAMES) {
            coldBurst(name, used, Duration.ofMillis(millis), figures);
          }
        }
      }
    }
  }

  /** A pool that has been used has served one request before the burst. */
  private static void coldBurst(String name, boolean used, Duration hold, Figures figures)
      throws Exception {
    String work =
        "Burst of " + hold.toMillis() + " ms requests on a " + (used ? "used" : "new") + " pool, ";
    StubDriver.CONNECTS.set(0);
    long start = System.nanoTime();
    DataSource pool = Pools.onStub(name, "jdbc:stub:150", 50);
    if (used) {
      Pools.borrowAndClose(pool);
      start = System.nanoTime();
    }
    Timing.inParallel(
        Executors.newCachedThreadPool(),
        50,
        () -> {
          Connection connection = pool.getConnection();
          Timing.pause(hold);
          connection.close();
          return null;
        });
    figures.add(work + "time to serve", "ms", name, (System.nanoTime() - start) / 1e6);
    Timing.pause(Duration.ofMillis(200));
    figures.add(work + "opened", "connections", name, StubDriver.CONNECTS.get());
    Pools.close(pool);
  }

  /** From the end of an outage of two to three seconds to the first query that succeeds. */
  void recovery() throws Exception {
    Random lengths = new Random(1);
    try (Postgres database = Postgres.start();
        Relay relay = Relay.to(database.port())) {
      for (int round = 0; round < rounds; round++) {
        Duration outage = Duration.ofMillis(2000 + lengths.nextInt(1000));
        for (String name : CONTENDERS) {
          DataSource pool = Pools.onPostgres(name, database, relay.port(), 8);
          Pools.query(pool, "select ?");
          relay.next(Relay.ALL, Relay.Fault.CUT, Relay.Direction.BOTH);
          relay.cut();
          CompletableFuture<Double> success =
              CompletableFuture.supplyAsync(() -> retryUntilServed(pool));
          Timing.pause(outage);
          relay.heal();
          long healed = System.nanoTime();
          figures.add("Recovery after an outage", "ms", name, (success.get() - healed) / 1e6);
          Pools.close(pool);
        }
      }
    }
  }

  /** A client that tries again 50 ms after each failure, 200 times at most. */
  private static double retryUntilServed(DataSource pool) {
    for (int attempt = 0; attempt < 200; attempt++) {
      try {
        Pools.query(pool, "select ?");
        return (double) System.nanoTime();
      } catch (SQLException e) {
        Timing.pause(Duration.ofMillis(50));
      }
    }
    return Double.POSITIVE_INFINITY;
  }

  /** What keys cost while nobody uses them. */
  void idleKeys() throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName name = ObjectNames.pool("tenants", 1);
    for (int keys : List.of(10, 1000, 10_000)) {
      long before = heapInUse();
      try (CisternDataSource pool = Pools.tenants(keys)) {
        for (int key = 0; key < keys; key++) {
          Pools.borrowAndClose(pool.forKey("tenant" + key));
        }
        String work = keys + " idle keys, ";
        figures.add(
            work + "housekeeping with a connection each", "% of a core", "cistern", housekeeping());
        server.invoke(name, "clear", null, null);
        figures.add(
            work + "housekeeping without connections", "% of a core", "cistern", housekeeping());
        if (keys >= 1000) {
          figures.add(
              work + "heap with their MBeans",
              "bytes a key",
              "cistern",
              (heapInUse() - before) / (double) keys);
        }
        for (int round = 0; round < 5; round++) {
          long start = System.nanoTime();
          server.invoke(name, "listKeys", null, null);
          figures.add(work + "listKeys()", "ms", "cistern", (System.nanoTime() - start) / 1e6);
          start = System.nanoTime();
          for (ObjectName each : server.queryNames(new ObjectName("io.cistern:*"), null)) {
            server.getAttributes(
                each,
                Stream.of(server.getMBeanInfo(each).getAttributes())
                    .map(MBeanAttributeInfo::getName)
                    .toArray(String[]::new));
          }
          figures.add(
              work + "every attribute of every MBean",
              "ms",
              "cistern",
              (System.nanoTime() - start) / 1e6);
        }
      }
    }
  }

  /** What 300 pools with a connection each cost while nobody uses them. */
  void idlePools() throws Exception {
    List<DataSource> pools = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      pools.add(Pools.onStub("cistern", StubDriver.URL, 10));
      Pools.borrowAndClose(pools.get(i));
    }
    for (int round = 0; round < rounds; round++) {
      figures.add("300 idle pools, housekeeping", "% of a core", "cistern", housekeeping());
    }
    for (DataSource pool : pools) {
      Pools.close(pool);
    }
  }

  private static double housekeeping() {
    Timing.pause(WARM_UP);
    LongSupplier cpu =
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("cistern-housekeeper"))
                .mapToLong(
                    thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()))
                .sum();
    long before = cpu.getAsLong();
    Timing.pause(RUN);
    return 100.0 * (cpu.getAsLong() - before) / RUN.toNanos();
  }

  private static long heapInUse() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
