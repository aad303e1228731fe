package io.cistern.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Database;
import io.cistern.test.JdbcWork;
import io.cistern.test.MariaDb;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Map;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.assertj.core.api.SoftAssertions;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what each request of the benchmark sends, through real Spring and Hibernate. */
class RequestRoundTripsTest {
  private static final int REQUESTS = 10;
  private static final EnumSet<JdbcWork> LONG_EXCHANGES =
      EnumSet.of(
          JdbcWork.RESULT_OF_10000_ROWS,
          JdbcWork.CURSOR_OF_100000_ROWS,
          JdbcWork.STATEMENT_OF_1_MB,
          JdbcWork.LIST_OF_2000_PARAMETERS,
          JdbcWork.BATCH_OF_2000,
          JdbcWork.STREAM_OF_1_MB);

  @ParameterizedTest
  @ValueSource(strings = {"postgresql", "mariadb"})
  void aRequestSendsItsStatementAndItsCommitAndNothingElse(String scheme) throws Exception {
    try (Database database = scheme.equals("mariadb") ? MariaDb.start() : Postgres.start();
        Relay relay = Relay.to(database.port());
        CisternDataSource pool = new CisternDataSource()) {
      Requests.createTable(database);
      pool.setUrl(database.url(relay.port()));
      pool.setUsername(database.username());
      pool.setPassword(database.password());
      pool.setMaxTotal(1);
      Map<String, Double> sent = new TreeMap<>();
      try (Requests requests = new Requests(pool)) {
        for (Map.Entry<String, Runnable> kind : requests.kinds().entrySet()) {
          sent.put(kind.getKey(), roundTrips(relay, pool, kind.getValue()::run));
        }
      }
      assertThat(sent)
          .isEqualTo(
              Map.of(
                  "read-only find", 2.0,
                  "insert", 2.0,
                  // MariaDB's one connection turns writable for each insert, and back.
                  "four finds to one insert", scheme.equals("mariadb") ? 2.4 : 2.0,
                  "own isolation level", 2.0,
                  "no statement", 0.0));
    }
  }

  @Test
  void noKindOfWorkSendsMoreThanOnHikari() throws Exception {
    try (Postgres database = Postgres.start();
        Relay relay = Relay.to(database.port())) {
      database.execute(JdbcWork.SET_UP.toArray(String[]::new));
      DataSource cistern = Pools.onPostgres("cistern", database, relay.port(), 1);
      DataSource hikari = Pools.onPostgres("hikari", database, relay.port(), 1);
      SoftAssertions softly = new SoftAssertions();
      // The relay cannot tell the round trips of a long exchange apart.
      for (JdbcWork work : EnumSet.complementOf(LONG_EXCHANGES)) {
        softly
            .assertThat(roundTrips(relay, cistern, () -> work.run(cistern)))
            .as(work.name())
            .isPositive()
            .isLessThanOrEqualTo(roundTrips(relay, hikari, () -> work.run(hikari)));
      }
      Pools.close(cistern);
      Pools.close(hikari);
      softly.assertAll();
    }
  }

  /** The least of several batches leaves the first changes of mode and the pool's checks out. */
  private static double roundTrips(Relay relay, DataSource pool, Scenarios.Step request)
      throws SQLException {
    long least = Long.MAX_VALUE;
    for (int batch = 0; batch < 5; batch++) {
      long before = relay.roundTrips();
      for (int i = 0; i < REQUESTS; i++) {
        request.run();
      }
      if (pool instanceof CisternDataSource cistern) {
        Awaitility.await()
            .pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(2))
            .until(() -> cistern.getNumActive() == 0);
      }
      least = Math.min(least, relay.roundTrips() - before);
    }
    return least / (double) REQUESTS;
  }
}
