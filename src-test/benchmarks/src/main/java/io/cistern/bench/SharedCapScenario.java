package io.cistern.bench;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import javax.management.JMX;
import javax.sql.DataSource;

/**
 * Four pools that may have 60 sessions together, with all the load on the first. Cistern's pools
 * share the 60, and HikariCP's have 15 each. The pools know of each other only through the
 * database.
 */
final class SharedCapScenario {
  private static final int CAP = 60;
  private static final int MEMBERS = 4;
  private static final int THREADS = 80;
  private static final String REQUEST = "select cast(? as int) from pg_sleep(0.02)";
  private static final Duration WARM_UP = Duration.ofSeconds(2);
  private static final Duration RUN = Duration.ofSeconds(3);

  private final Figures figures;
  private final int rounds;

  SharedCapScenario(Figures figures, int rounds) {
    this.figures = figures;
    this.rounds = rounds;
  }

  void run() throws Exception {
    try (Postgres database = Postgres.start()) {
      for (int round = 0; round < rounds; round++) {
        measure("hikari", database);
        measure("cistern", database);
      }
    }
  }

  private void measure(String name, Postgres database) throws Exception {
    List<DataSource> pools = new ArrayList<>();
    for (int i = 0; i < MEMBERS; i++) {
      pools.add(open(name, database, database.port()));
      Pools.query(pools.get(i), REQUEST);
    }
    try (Load load = new Load(pools.get(0))) {
      Timing.pause(WARM_UP);
      long before = load.served.sum();
      Timing.pause(RUN);
      double rate = (load.served.sum() - before) / (double) RUN.toSeconds();
      figures.add("Shared cap, load on one member of four", "requests/s", name, rate);
      if (name.equals("cistern")) {
        measureJoinAndKill(database);
      }
    }
    for (DataSource pool : pools) {
      Pools.close(pool);
    }
  }

  /** To the database, a member whose sockets all close at once has been killed. */
  private void measureJoinAndKill(Postgres database) throws Exception {
    PoolMXBean first = mbean(1);
    PoolMXBean last = mbean(MEMBERS + 1);
    int alone = first.getNumActive();
    Relay relay = Relay.to(database.port());
    long joinedAt = System.nanoTime();
    DataSource newcomer = open("cistern", database, relay.port());
    try (Load load = new Load(newcomer)) {
      timeUntil("a new member's first answer", joinedAt, () -> load.served.sum() > 0);
      timeUntil(
          "even shares with a new member",
          joinedAt,
          () -> last.getNumActive() >= first.getNumActive() - 1);
      Timing.pause(Duration.ofSeconds(1));
      long killedAt = System.nanoTime();
      relay.close();
      timeUntil("a killed member's room in use", killedAt, () -> first.getNumActive() >= alone);
    }
    Pools.close(newcomer);
  }

  private static PoolMXBean mbean(int instance) {
    return JMX.newMXBeanProxy(
        ManagementFactory.getPlatformMBeanServer(),
        ObjectNames.pool("shared", instance),
        PoolMXBean.class);
  }

  private void timeUntil(String what, long since, BooleanSupplier done) {
    while (!done.getAsBoolean()) {
      if (System.nanoTime() - since > Duration.ofMinutes(1).toNanos()) {
        throw new IllegalStateException("A minute has passed without " + what);
      }
      Timing.pause(Duration.ofMillis(5));
    }
    figures.add("Shared cap, time to " + what, "ms", "cistern", (System.nanoTime() - since) / 1e6);
  }

  private static DataSource open(String name, Postgres database, int port) throws SQLException {
    DataSource pool = Pools.onPostgres(name, database, port, CAP / MEMBERS);
    if (pool instanceof CisternDataSource cistern) {
      cistern.setPoolName("shared");
      cistern.setMaxTotal(CAP);
      cistern.setSharedMaxTotal(CAP);
    }
    return pool;
  }

  /** Threads that send requests without a pause, and count those that succeed. */
  private static final class Load implements AutoCloseable {
    final LongAdder served = new LongAdder();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Load(DataSource pool) {
      for (int i = 0; i < THREADS; i++) {
        threads.execute(() -> send(pool));
      }
    }

    private void send(DataSource pool) {
      while (!threads.isShutdown()) {
        try {
          Pools.query(pool, REQUEST);
          served.increment();
        } catch (SQLException e) {
          Timing.pause(Duration.ofMillis(100));
        }
      }
    }

    @Override
    public void close() {
      threads.shutdownNow();
    }
  }
}
