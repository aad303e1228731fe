package io.cistern.bench;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Relay;
import io.cistern.test.ReplicatedPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import javax.sql.DataSource;

/**
 * How soon after a promotion every writer has stored a row on the new primary. Cistern has {@code
 * hosts}, and HikariCP has the driver's own list of hosts. Both see the same failover.
 */
final class FailoverScenarios {
  private static final int WRITERS = 4;

  /** A pool whose writers have not all gone on by then counts as never doing so. */
  private static final Duration LIMIT = Duration.ofSeconds(10);

  private final Figures figures;
  private final int rounds;

  FailoverScenarios(Figures figures, int rounds) {
    this.figures = figures;
    this.rounds = rounds;
  }

  void onPostgres() throws Exception {
    try (ReplicatedPair pair = ReplicatedPair.ofPostgres()) {
      run(
          pair,
          "PostgreSQL",
          "org.postgresql.Driver",
          "jdbc:postgresql://%s/cistern?targetServerType=primary");
    }
  }

  void onMariaDb() throws Exception {
    try (ReplicatedPair pair = ReplicatedPair.ofMariaDb()) {
      run(pair, "MariaDB", "org.mariadb.jdbc.Driver", "jdbc:mariadb:sequential://%s/cistern");
    }
  }

  private void run(ReplicatedPair pair, String database, String driver, String driversUrl)
      throws Exception {
    pair.primary().execute("create table writes (n int)");
    pair.awaitStandby();
    for (int round = 0; round < rounds; round++) {
      for (boolean killed : new boolean[] {true, false}) {
        String work = "Failover, " + database + (killed ? " killed" : " silent");
        failOver(pair, work, killed, driver, driversUrl);
        pair.rebuildStandby();
      }
    }
  }

  private void failOver(
      ReplicatedPair pair, String work, boolean killed, String driver, String driversUrl)
      throws Exception {
    String password = pair.primary().password();
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Load> loads = new ArrayList<>();
    try (Relay primary = Relay.to(pair.primary().port());
        Relay standby = Relay.to(pair.standby().port())) {
      String hosts = "127.0.0.1:" + primary.port() + ",127.0.0.1:" + standby.port();
      DataSource cistern =
          Pools.open(
              "cistern",
              driver,
              pair.urlWithPlaceholder("cistern"),
              ReplicatedPair.USER,
              password,
              10);
      ((CisternDataSource) cistern).setHosts(hosts);
      loads.add(new Load("cistern", cistern, threads));
      DataSource hikari =
          Pools.open(
              "hikari", driver, driversUrl.formatted(hosts), ReplicatedPair.USER, password, 10);
      loads.add(new Load("hikari", hikari, threads));
      long start = System.nanoTime();
      for (Load load : loads) {
        load.millisUntilAllWrite(start);
      }
      Thread.sleep(1000);

      if (killed) {
        pair.primary().kill();
      } else {
        primary.existing(Relay.Fault.SWALLOW, Relay.Direction.BOTH);
        primary.next(Relay.ALL, Relay.Fault.SWALLOW, Relay.Direction.BOTH);
      }
      pair.promote();
      long promoted = System.nanoTime();
      loads.forEach(load -> load.countFrom(promoted));
      for (Load load : loads) {
        figures.add(work, "ms", load.name, load.millisUntilAllWrite(promoted));
      }
    } finally {
      threads.shutdownNow();
      for (Load load : loads) {
        // A pool's close may wait half a minute for a driver that keeps trying the lost hosts.
        Thread closer = new Thread(new FutureTask<>(load::close));
        closer.setDaemon(true);
        closer.start();
      }
    }
  }

  /** Threads that write every 10 ms, and try again after any failure. */
  private static final class Load {
    final String name;
    final DataSource pool;

    /** When each thread first ended a write after {@link #since}. */
    private final AtomicLongArray firstWrites = new AtomicLongArray(WRITERS);

    private volatile long since = System.nanoTime();

    Load(String name, DataSource pool, ExecutorService threads) {
      this.name = name;
      this.pool = pool;
      for (int i = 0; i < WRITERS; i++) {
        int writer = i;
        firstWrites.set(writer, since);
        threads.execute(() -> write(writer));
      }
    }

    private void write(int writer) {
      try {
        while (true) {
          try (Connection connection = pool.getConnection();
              Statement statement = connection.createStatement()) {
            statement.execute("insert into writes values (1)");
            if (firstWrites.get(writer) - since <= 0) {
              firstWrites.set(writer, System.nanoTime());
            }
          } catch (SQLException lostWithThePrimary) {
            // The next round is the application's retry.
          }
          Thread.sleep(10);
        }
      } catch (InterruptedException stopped) {
        // The measurement is over.
      }
    }

    boolean close() throws Exception {
      Pools.close(pool);
      return true;
    }

    void countFrom(long time) {
      since = time;
    }

    double millisUntilAllWrite(long from) throws InterruptedException {
      long last = from;
      for (int i = 0; i < WRITERS; i++) {
        while (firstWrites.get(i) - since <= 0) {
          if (System.nanoTime() - from > LIMIT.toNanos()) {
            return Double.POSITIVE_INFINITY;
          }
          TimeUnit.MILLISECONDS.sleep(10);
        }
        last = Math.max(last, firstWrites.get(i));
      }
      return (last - from) / 1e6;
    }
  }
}
