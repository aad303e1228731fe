package io.cistern.bench;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Database;
import io.cistern.test.MariaDb;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Real requests on ten connections, to a database that is a millisecond away or on loopback. */
final class RequestScenarios {
  private static final List<String> CONTENDERS =
      List.of("cistern", "hikari", "agroal", "hikari+lazy");
  private static final Duration WARM_UP = Duration.ofMillis(200);
  private static final Duration RUN = Duration.ofMillis(600);
  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final int THREADS = 200;

  private final Figures figures;
  private final int rounds;

  RequestScenarios(Figures figures, int rounds) {
    this.figures = figures;
    this.rounds = rounds;
  }

  /** A pool, with the application that runs on it. */
  private static final class Contender implements AutoCloseable {
    final String name;
    final DataSource source;
    final Requests requests;
    private final DataSource pool;

    Contender(String name, Database database, int port, boolean multiplexing) throws SQLException {
      this.name = name;
      String url = database.url(port);
      String driver = DriverManager.getDriver(url).getClass().getName();
      pool =
          Pools.open(
              name.replace("+lazy", ""), driver, url, database.username(), database.password(), 10);
      if (pool instanceof CisternDataSource cistern) {
        cistern.setMultiplexing(multiplexing);
      }
      source = name.endsWith("+lazy") ? new LazyConnectionDataSourceProxy(pool) : pool;
      requests = new Requests(source);
    }

    @Override
    public void close() throws IOException {
      requests.close();
      try {
        Pools.close(pool);
      } catch (Exception e) {
        throw new IOException(e);
      }
    }
  }

  private interface Measurement {
    void take(Contender contender, String where, boolean counts) throws Exception;
  }

  /** Lets the contenders take turns on each database. The first round is for the compiler. */
  private void compare(boolean distant, boolean multiplexing, Measurement measurement)
      throws Exception {
    for (Supplier<Database> start : List.<Supplier<Database>>of(Postgres::start, MariaDb::start)) {
      List<Contender> contenders = new ArrayList<>();
      try (Database database = start.get();
          Relay relay = Relay.to(database.port())) {
        Requests.createTable(database);
        String where =
            database.getClass().getSimpleName() + (distant ? " at 1 ms" : " on loopback");
        relay.delayAnswers(Duration.ofMillis(1));
        warmCompiler(database);
        for (String name : CONTENDERS) {
          contenders.add(
              new Contender(
                  name, database, distant ? relay.port() : database.port(), multiplexing));
        }
        for (int round = 0; round <= rounds; round++) {
          for (Contender contender : contenders) {
            measurement.take(contender, where, round > 0);
          }
        }
        for (Contender contender : contenders) {
          contender.close();
        }
      }
    }
  }

  /** A distant database answers too slowly for Hibernate's code ever to be compiled. */
  private static void warmCompiler(Database database) throws Exception {
    for (String name : CONTENDERS) {
      try (Contender near = new Contender(name, database, database.port(), false)) {
        for (Runnable request : near.requests.kinds().values()) {
          rate(1, WARM_UP, request::run);
        }
      }
    }
  }

  /** One thread makes one kind of request after another. */
  void oneThread(boolean distant) throws Exception {
    compare(
        distant,
        false,
        (contender, where, counts) -> {
          for (Map.Entry<String, Runnable> kind : contender.requests.kinds().entrySet()) {
            rate(1, WARM_UP.dividedBy(4), kind.getValue()::run);
            double rate = rate(1, RUN, kind.getValue()::run);
            if (counts) {
              figures.add(where + ", " + kind.getKey(), "requests/s", contender.name, rate);
            }
          }
        });
  }

  /** Many threads hold their connections through a pause, or through none. */
  void multiplexing() throws Exception {
    compare(
        true,
        true,
        (contender, where, counts) -> {
          Map<String, Scenarios.Step> kinds = new LinkedHashMap<>();
          kinds.put("open session in view", () -> contender.requests.withSessionInView(PAUSE));
          kinds.put("plain JDBC", () -> twoQueries(contender.source, PAUSE));
          kinds.put("plain JDBC, no pause", () -> twoQueries(contender.source, Duration.ZERO));
          for (Map.Entry<String, Scenarios.Step> kind : kinds.entrySet()) {
            if (counts || contender.name.equals("cistern")) {
              double rate = rate(THREADS, Duration.ofSeconds(counts ? 1 : 3), kind.getValue());
              if (counts) {
                figures.add(
                    where + ", multiplexing, " + kind.getKey(), "requests/s", contender.name, rate);
              }
            }
          }
        });
  }

  private static void twoQueries(DataSource pool, Duration pause) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      Pools.query(connection, "select ?");
      Timing.pause(pause);
      Pools.query(connection, "select ?");
    }
  }

  private static double rate(int threads, Duration time, Scenarios.Step request) throws Exception {
    LongAdder served = new LongAdder();
    long start =
        Scenarios.race(
            Executors.newCachedThreadPool(),
            threads,
            time,
            () -> {
              request.run();
              served.increment();
            });
    return served.sum() * 1e9 / (System.nanoTime() - start);
  }
}
