package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.test.Relay;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Logins that hang, fail, are slow or find the server full, on PostgreSQL. */
class TroubledTenantsTest extends PoolFixture {
  TroubledTenantsTest() {
    super(postgres());
  }

  /** Sends the tenants of the silent shard through the relay, and the others to the database. */
  public static final class Shards implements KeyResolver {
    static volatile int relayPort;

    @Override
    public Endpoint resolve(String key) {
      int port = key.startsWith("silent") ? relayPort : postgres().port();
      return new Endpoint(postgres().url(port), null, null);
    }
  }

  @Test
  void fortyTenantsOfASilentShardLeaveTheOthersTheirConnections() throws Exception {
    Shards.relayPort = relay.port();
    start("url=", "keyResolver=" + Shards.class.getName());
    relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
    for (int i = 0; i < 5; i++) {
      query(pool.forKey("healthy" + i), "select 1");
    }

    List<Future<String>> silent =
        IntStream.range(0, 40)
            .mapToObj(i -> threads.submit(() -> query(pool.forKey("silent" + i), "select 1")))
            .toList();
    eventually(() -> assertThat(mbean.getNumWaiters()).isEqualTo(40));
    eventually(() -> assertThat(relay.accepted()).isGreaterThan(1));

    for (int i = 0; i < 500; i++) {
      assertThat(query(pool.forKey("healthy" + i % 5), "select 1")).isEqualTo("1");
    }
    assertThat(silent).noneMatch(Future::isDone);
    assertThat(mbean.getDestroyedCount()).isZero();
    assertThat(relay.accepted()).isEqualTo(2);
  }

  @Test
  void tenThreadsWithWrongPasswordsTakeTurnsAndAreLoggedOnce() throws Exception {
    start();
    warm(10);
    AtomicInteger refused = new AtomicInteger();
    for (int i = 0; i < 10; i++) {
      String prefix = "guess" + i + "-";
      threads.execute(
          () -> {
            for (int guess = 0; !Thread.currentThread().isInterrupted(); guess++) {
              try {
                pool.getConnection(database.username(), prefix + guess).close();
              } catch (SQLException e) {
                refused.incrementAndGet();
              }
            }
          });
    }

    while (refused.get() < 5) {
      assertThat(query("select 1")).isEqualTo("1");
    }

    assertThat(mbean.getDestroyedCount()).isLessThanOrEqualTo(2);
    eventually(() -> assertThat(log).anyMatch(line -> line.contains("keep failing")));
    assertThat(log).filteredOn(line -> line.contains("keep failing")).hasSize(1);
    assertThat(log).noneMatch(line -> line.contains("guess"));
  }

  @Test
  void aWrongPasswordCostsOneLoginForOneBorrow() {
    start("password=wrong");
    assertThatThrownBy(pool::getConnection).hasMessageContaining("password authentication failed");

    awaitSuspicion();

    assertThat(relay.accepted()).isEqualTo(1);
    assertThatThrownBy(pool::getConnection).hasMessageContaining("password authentication failed");
    assertThat(relay.accepted()).isEqualTo(2);
  }

  @Test
  void aLoginThatOutlastsConnectTimeoutMillisServesItsBorrower() throws Exception {
    start("url=" + url() + "?sslmode=disable", "connectTimeoutMillis=1000", "maxTotal=1");
    relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
    Future<String> request = threads.submit(() -> query("select 1"));
    eventually(() -> assertThat(relay.accepted()).isGreaterThan(1));

    // Later attempts hang, so only a connection that has come late can serve the request.
    relay.existing(Relay.Fault.NONE, Relay.Direction.BOTH);

    assertThat(request.get()).isEqualTo("1");
    eventually(() -> assertThat(mbean.getCreatedCount()).isEqualTo(relay.accepted()));
  }

  @Test
  void onAFullServerAnIdleConnectionMakesRoomForANewTenant() throws Exception {
    database.execute("create role eight_at_most login password 'test-Secret-2' connection limit 8");
    start(
        "url=" + url() + "?ApplicationName={key}",
        "username=eight_at_most",
        "password=test-Secret-2");
    for (int i = 0; i < 8; i++) {
      query(pool.forKey("t" + i), "select 1");
    }

    assertThat(query(pool.forKey("newcomer"), "show application_name")).isEqualTo("newcomer");

    assertThat(mbean.explain()).contains("reached its own limit", "8 connections", "REBALANCED");
  }
}
