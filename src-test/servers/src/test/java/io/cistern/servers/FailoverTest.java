package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.test.Database;
import io.cistern.test.Relay;
import io.cistern.test.ReplicatedPair;
import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A JPA application, on a pool from JNDI, reads from a replica and outlives its primary. */
class FailoverTest {
  private static final String NAME = "replicated";

  private final AppServer server = AppServer.current();

  @Test
  void jpaReadsFromTheReplicaAndFollowsItsPromotion() throws Exception {
    try (ReplicatedPair pair = ReplicatedPair.ofPostgres();
        Relay toPrimary = Relay.to(pair.primary().port())) {
      pair.primary().execute(Note.TABLE);
      pair.awaitStandby();
      server.bindJdbc(
          NAME,
          Map.of(
              "url",
              pair.urlWithPlaceholder("cistern"),
              "hosts",
              "127.0.0.1:" + toPrimary.port() + ",127.0.0.1:" + pair.standby().port(),
              "readFromReplicas",
              "true",
              "username",
              ReplicatedPair.USER,
              "password",
              pair.primary().password(),
              "dataSourceClassName",
              "org.postgresql.xa.PGXADataSource",
              "driverPath",
              Archives.jarOf(org.postgresql.Driver.class).toString()));
      server.deploy(
          Archives.export(
              Applications.withJpa(Applications.war(NAME), Map.of("notes", "jdbc/" + NAME))
                  .addClass(Notebook.class)));
      try (Pools pools = new Pools()) {
        failOver(pair, toPrimary, pools.pool(NAME));
      } finally {
        server.undeploy(NAME + ".war");
        server.unbind(NAME);
      }
    }
  }

  private static void failOver(ReplicatedPair pair, Relay toPrimary, PoolMXBean pool)
      throws Exception {
    Database first = pair.primary();
    Database second = pair.standby();
    assertThat(call("write", "before")).isEqualTo("stored on " + first.port());
    assertThat(call("read", "before")).startsWith("found");
    soon().until(() -> call("read", "before").equals("found on " + second.port()));

    CompletableFuture<Throwable> underWay;
    try (Connection locker = first.connect()) {
      locker.setAutoCommit(false);
      locker.createStatement().execute("insert into notes values ('during')");
      underWay = CompletableFuture.supplyAsync(() -> catchThrowable(() -> call("write", "during")));
      soon().until(() -> first.query("select 1 from pg_locks where not granted") != null);
      toPrimary.existing(Relay.Fault.SWALLOW, Relay.Direction.BOTH);
      toPrimary.next(Relay.ALL, Relay.Fault.SWALLOW, Relay.Direction.BOTH);
    }
    pair.promote();

    assertThat(underWay.get(1, TimeUnit.MINUTES))
        .hasMessageContainingAll("the primary has changed", "rolled back");
    assertThat(call("write", "during")).isEqualTo("stored on " + second.port());
    assertThat(call("read", "during")).isEqualTo("found on " + second.port());
    assertThat(first.query("select count(*) from notes")).isEqualTo("1");
    assertThat(second.query("select count(*) from notes")).isEqualTo("2");
    soon().until(() -> pool.getSwitchCount() == 1 && pool.getNumActive() == 0);
    assertThat(pool.getHosts().get("127.0.0.1:" + second.port()).current()).isTrue();
  }

  private static String call(String action, String note) throws Exception {
    return Applications.call(NAME, Notebook.class, action, note);
  }
}
