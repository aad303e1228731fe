package io.cistern.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Database;
import io.cistern.test.MariaDb;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what each request of the benchmark sends, through real Spring and Hibernate. */
class RequestRoundTripsTest {
  private static final int REQUESTS = 10;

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
        // The least of several batches leaves the first changes of mode and the pool's checks out.
        requests
            .kinds()
            .forEach(
                (name, request) -> {
                  for (int batch = 0; batch < 5; batch++) {
                    long before = relay.roundTrips();
                    for (int i = 0; i < REQUESTS; i++) {
                      request.run();
                    }
                    Awaitility.await()
                        .pollDelay(Duration.ZERO)
                        .until(() -> pool.getNumActive() == 0);
                    sent.merge(name, (relay.roundTrips() - before) / (double) REQUESTS, Math::min);
                  }
                });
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
}
