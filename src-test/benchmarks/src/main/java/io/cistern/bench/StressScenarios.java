package io.cistern.bench;

import com.zaxxer.hikari.HikariDataSource;
import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** Measurements of pools under far more demand than they can meet, or beside tenants that fail. */
final class StressScenarios {
  private static final Duration RUN = Duration.ofSeconds(3);

  private final Figures figures;
  private final int rounds;

  StressScenarios(Figures figures, int rounds) {
    this.figures = figures;
    this.rounds = rounds;
  }

  /** Each of many tenants sends one request, all at once, to a stub pool of 10. */
  void manyTenants() throws Exception {
    // Round 0 is for the compiler.
    for (int round = 0; round <= rounds; round++) {
      for (int tenants : List.of(1000, 10_000)) {
        try (CisternDataSource pool = Pools.tenants(10)) {
          AtomicInteger next = new AtomicInteger();
          long start =
              allAtOnce(
                  tenants,
                  () -> Pools.query(pool.forKey("tenant" + next.getAndIncrement()), StubPool.SQL));
          if (round > 0) {
            double millis = (System.nanoTime() - start) / 1e6;
            figures.add(tenants + " tenants at once", "ms", "cistern", millis);
          }
        }
      }
    }
  }

  /** Borrowers wait 2 s on a full pool. The figure is how late the last of them gives up. */
  void manyWaiters(int waiters, int keys) throws Exception {
    Duration maxWait = Duration.ofSeconds(2);
    for (int round = 0; round <= rounds; round++) {
      try (CisternDataSource pool = Pools.tenants(1)) {
        pool.setMaxKeys(keys + 1);
        pool.setMaxWaitMillis(maxWait.toMillis());
        Connection only = pool.forKey("tenant0").getConnection();
        AtomicInteger next = new AtomicInteger();
        LongAccumulator longest = new LongAccumulator(Math::max, 0);
        allAtOnce(
            waiters,
            () -> {
              DataSource tenant = pool.forKey("tenant" + next.getAndIncrement() % keys);
              long asked = System.nanoTime();
              try {
                tenant.getConnection().close();
              } catch (SQLException timeout) {
                longest.accumulate(System.nanoTime() - asked);
                return null;
              }
              throw new IllegalStateException("A full pool has lent a connection");
            });
        only.close();
        if (round > 0) {
          figures.add(
              waiters + " waiters on " + keys + " keys, longest time past the deadline",
              "ms",
              "cistern",
              (longest.get() - maxWait.toNanos()) / 1e6);
        }
      }
    }
  }

  /**
   * Ten times as many requests of 10 ms arrive as 10 connections can serve, and wait 1 s at most.
   */
  void overload() throws Exception {
    Duration hold = Duration.ofMillis(10);
    long between = hold.toNanos() / 10 / 10;
    for (int round = 0; round <= rounds; round++) {
      for (String name : List.of("cistern", "hikari")) {
        DataSource pool = Pools.onStub(name, StubDriver.URL, 10);
        if (pool instanceof HikariDataSource hikari) {
          hikari.setConnectionTimeout(1000);
        } else {
          ((CisternDataSource) pool).setMaxWaitMillis(1000);
        }
        LongAdder served = new LongAdder();
        LongAdder refused = new LongAdder();
        Runnable request =
            () -> {
              try {
                Connection connection = pool.getConnection();
                Timing.pause(hold);
                connection.close();
                served.increment();
              } catch (SQLException e) {
                refused.increment();
              }
            };
        ExecutorService threads = Timing.virtualThreads();
        long start = System.nanoTime();
        for (long due = 0; due < RUN.toNanos(); due += between) {
          Timing.pause(Duration.ofNanos(start + due - System.nanoTime()));
          threads.execute(request);
        }
        double rate = served.sum() * 1e9 / (System.nanoTime() - start);
        threads.shutdown();
        if (!threads.awaitTermination(1, TimeUnit.MINUTES) || refused.sum() == 0) {
          throw new IllegalStateException(name + " did not turn the surplus away");
        }
        if (round > 0) {
          figures.add("Tenfold overload", "requests/s", name, rate);
        }
        Pools.close(pool);
      }
    }
  }

  /** Gives a tenant a silent port, a database that does not exist, or the real database. */
  public static final class Shards implements KeyResolver {
    static volatile Postgres database;
    static volatile int silentPort;

    @Override
    public Endpoint resolve(String key) {
      String url =
          key.startsWith("unknown")
              ? database.url(database.port(), key)
              : database.url(key.startsWith("silent") ? silentPort : database.port());
      return new Endpoint(url, database.username(), database.password());
    }
  }

  /** Five tenants with two threads each query a PostgreSQL pool of 10, beside a flood. */
  void isolation() throws Exception {
    try (Postgres database = Postgres.start();
        Relay relay = Relay.to(database.port())) {
      relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
      Shards.database = database;
      Shards.silentPort = relay.port();
      for (int round = 0; round < rounds; round++) {
        besideFlood("silent", 40);
        besideFlood("unknown", 10);
      }
    }
  }

  private void besideFlood(String kind, int floodThreads) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setKeyResolver(Shards.class.getName());
      pool.setShutdownWaitMillis(0);
      pool.setValidationQueryTimeout(1);
      LongAdder served = new LongAdder();
      for (int i = 0; i < 10; i++) {
        DataSource tenant = pool.forKey("healthy" + i % 5);
        repeat(threads, () -> tenant, served);
      }
      Timing.pause(RUN);
      served.reset();
      Timing.pause(RUN);
      double before = (double) served.sumThenReset();
      AtomicInteger next = new AtomicInteger();
      for (int i = 0; i < floodThreads; i++) {
        repeat(threads, () -> pool.forKey(kind + next.getAndIncrement()), new LongAdder());
      }
      Timing.pause(RUN);
      figures.add(
          "Healthy tenants beside " + floodThreads + " threads of " + kind + " tenants",
          "% of their rate",
          "cistern",
          100 * served.sum() / before);
      threads.shutdownNow();
    }
  }

  private static void repeat(
      ExecutorService threads, Supplier<DataSource> tenant, LongAdder served) {
    threads.execute(
        () -> {
          while (!Thread.currentThread().isInterrupted()) {
            try {
              Pools.query(tenant.get(), "select ?");
              served.increment();
            } catch (SQLException e) {
              // A failed request is not counted.
            }
          }
        });
  }

  /** Runs a task on so many virtual threads, which all begin at the time that is returned. */
  private static long allAtOnce(int threads, Callable<?> task) throws Exception {
    CountDownLatch ready = new CountDownLatch(threads);
    LongAccumulator start = new LongAccumulator(Math::min, Long.MAX_VALUE);
    Timing.inParallel(
        Timing.virtualThreads(),
        threads,
        () -> {
          ready.countDown();
          ready.await();
          start.accumulate(System.nanoTime());
          return task.call();
        });
    return start.get();
  }
}
