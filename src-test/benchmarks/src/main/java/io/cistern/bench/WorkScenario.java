package io.cistern.bench;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.micrometer.CisternMetrics;
import io.cistern.test.JdbcWork;
import io.cistern.test.Postgres;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;

/** Each kind of {@link JdbcWork} from one thread, on a PostgreSQL on loopback. */
final class WorkScenario {
  /** The first pool has Cistern's defaults, and the second the features that cost most. */
  private static final List<String> CONTENDERS =
      List.of("cistern", "cistern+multiplexing+metrics", "hikari", "agroal");

  private static final int TURNS_PER_ROUND = 6;

  private final Figures figures;
  private final int rounds;
  private final Turns turns = new Turns();

  WorkScenario(Figures figures, int rounds) {
    this.figures = figures;
    this.rounds = rounds;
  }

  void run() throws Exception {
    try (Postgres database = Postgres.start()) {
      database.execute(JdbcWork.SET_UP.toArray(String[]::new));
      // Round 0 is for the compiler. New pools get other server processes, which differ in speed.
      for (int round = 0; round <= rounds; round++) {
        Map<String, DataSource> pools = new LinkedHashMap<>();
        for (String name : CONTENDERS) {
          pools.put(name, open(name, database));
        }
        for (JdbcWork work : JdbcWork.values()) {
          measure(work, pools, round > 0);
        }
        for (DataSource pool : pools.values()) {
          Pools.close(pool);
        }
      }
    }
  }

  private static DataSource open(String name, Postgres database) throws Exception {
    DataSource pool = Pools.onPostgres(name.replaceAll("\\+.*", ""), database, database.port(), 10);
    if (name.contains("+") && pool instanceof CisternDataSource cistern) {
      cistern.setMultiplexing(true);
      new CisternMetrics(cistern.monitor()).bindTo(new SimpleMeterRegistry());
    }
    return pool;
  }

  private void measure(JdbcWork work, Map<String, DataSource> pools, boolean counts)
      throws Exception {
    Map<String, Scenarios.Step> steps = new LinkedHashMap<>();
    pools.forEach((name, pool) -> steps.put(name, () -> work.run(pool)));
    turns.take(1, steps); // The driver prepares a statement on the server after a few uses.
    Map<String, Double> rates = turns.take(TURNS_PER_ROUND, steps);
    if (counts) {
      rates.forEach((name, rate) -> figures.add(work.name(), "requests/s", name, rate));
    }
  }
}
