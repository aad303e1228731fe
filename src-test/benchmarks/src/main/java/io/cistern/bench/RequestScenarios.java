package io.cistern.bench;

import static java.util.Objects.requireNonNull;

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
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Real requests on ten connections, to a database that is a millisecond away or on loopback. */
final class RequestScenarios {
  private static final List<String> CONTENDERS =
      List.of("cistern", "hikari", "agroal", "hikari+lazy");
  private static final Duration WARM_UP = Duration.ofMillis(200);

  private static final int TURNS_PER_ROUND = 16;
  private static final Duration RAMP_UP = Duration.ofMillis(300);
  private static final Duration WINDOW = Duration.ofMillis(700);
  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final int THREADS = 200;

  private final Figures figures;
  private final int rounds;
  private final Turns turns = new Turns();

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
    void take(List<Contender> contenders, String where) throws Exception;
  }

  /**
   * Runs a measurement on each database, after a warm-up that is repeated while it compiles code.
   */
  private static void compare(
      boolean distant, boolean multiplexing, Measurement warmUp, Measurement measurement)
      throws Exception {
    for (Supplier<Database> start : List.<Supplier<Database>>of(Postgres::start, MariaDb::start)) {

      try (Database database = start.get();
          Relay relay = Relay.to(database.port())) {
        Requests.createTable(database);
        String where =
            database.getClass().getSimpleName() + (distant ? " at 1 ms" : " on loopback");
        // A distant database answers too slowly for Hibernate's code ever to be compiled.
        List<Contender> near = open(database, database.port(), multiplexing);
        Timing.untilCompiled(() -> warmUp.take(near, where));
        List<Contender> measured = near;
        if (distant) {
          close(near);
          relay.delayAnswers(Duration.ofMillis(1));
          List<Contender> far = open(database, relay.port(), multiplexing);
          Timing.untilCompiled(() -> warmUp.take(far, where));
          measured = far;
        }
        measurement.take(measured, where);
        close(measured);
      }
    }
  }

  private static List<Contender> open(Database database, int port, boolean multiplexing)
      throws SQLException {
    List<Contender> contenders = new ArrayList<>();
    for (String name : CONTENDERS) {
      contenders.add(new Contender(name, database, port, multiplexing));
    }
    return contenders;
  }

  private static void close(List<Contender> contenders) throws IOException {
    for (Contender contender : contenders) {
      contender.close();
    }
  }

  /** One thread makes one kind of request after another. */
  void oneThread(boolean distant) throws Exception {
    compare(
        distant,
        false,
        (contenders, where) -> takeTurns(contenders, where, 3, new Figures()),
        (contenders, where) -> {
          for (int round = 0; round < rounds; round++) {
            takeTurns(contenders, where, TURNS_PER_ROUND, figures);
          }
        });
  }

  private void takeTurns(List<Contender> contenders, String where, int count, Figures results)
      throws SQLException {
    for (String kind : contenders.get(0).requests.kinds().keySet()) {
      Map<String, Scenarios.Step> steps = new LinkedHashMap<>();
      for (Contender contender : contenders) {
        steps.put(contender.name, requireNonNull(contender.requests.kinds().get(kind))::run);
      }
      turns
          .take(count, steps)
          .forEach((name, rate) -> results.add(where + ", " + kind, "requests/s", name, rate));
    }
  }

  /** Many threads hold their connections through a pause, or through none. */
  void multiplexing() throws Exception {
    compare(
        true,
        true,
        (contenders, where) -> {
          for (Contender contender : contenders) {
            for (Scenarios.Step step : crowdedKinds(contender, Duration.ofMillis(1)).values()) {
              Scenarios.race(Executors.newCachedThreadPool(), THREADS / 10, WARM_UP, step);
            }
          }
        },
        (contenders, where) -> {
          for (int round = 0; round < rounds; round++) {
            for (Contender contender : contenders) {
              for (Map.Entry<String, Scenarios.Step> kind :
                  crowdedKinds(contender, PAUSE).entrySet()) {
                String work = where + ", multiplexing, " + kind.getKey();
                figures.add(work, "requests/s", contender.name, steadyRate(kind.getValue()));
              }
            }
          }
        });
  }

  private static Map<String, Scenarios.Step> crowdedKinds(Contender contender, Duration pause) {
    Map<String, Scenarios.Step> kinds = new LinkedHashMap<>();
    kinds.put("open session in view", () -> contender.requests.withSessionInView(pause));
    kinds.put("plain JDBC", () -> twoQueries(contender.source, pause));
    kinds.put("plain JDBC, no pause", () -> twoQueries(contender.source, Duration.ZERO));
    return kinds;
  }

  private static void twoQueries(DataSource pool, Duration pause) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      Pools.query(connection, "select ?");
      Timing.pause(pause);
      Pools.query(connection, "select ?");
    }
  }

  /**
   * The rate of many threads, without their start and their end. Requests may end in waves, so the
   * window is moved to run from the end of one request to that of another.
   */
  private static double steadyRate(Scenarios.Step request) throws Exception {
    Queue<Long> ends = new ConcurrentLinkedQueue<>();
    long start =
        Scenarios.race(
            Executors.newCachedThreadPool(),
            THREADS,
            RAMP_UP.plus(WINDOW).plus(PAUSE),
            () -> {
              request.run();
              ends.add(System.nanoTime());
            });
    long[] times = ends.stream().mapToLong(end -> end - start).sorted().toArray();
    int first = countBefore(times, RAMP_UP);
    int last = countBefore(times, RAMP_UP.plus(WINDOW));
    return (last - first) * 1e9 / (times[last] - times[first]);
  }

  private static int countBefore(long[] times, Duration limit) {
    return (int) Arrays.stream(times).filter(time -> time < limit.toNanos()).count();
  }
}
