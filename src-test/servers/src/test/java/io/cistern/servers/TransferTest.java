package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.app.Bank;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.app.Sql;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Relay;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jboss.arquillian.container.test.api.Deployment;
import org.jboss.arquillian.junit5.container.annotation.ArquillianTest;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.function.Executable;
import org.mariadb.jdbc.MariaDbXid;
import org.postgresql.xa.PGXADataSource;

@ArquillianTest
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TransferTest {
  private static final int ACCOUNTS = 20;

  @Deployment(testable = false)
  static WebArchive application() throws Exception {
    for (String side : List.of("left", "right")) {
      Backends.createDatabase(
          "bank_" + side,
          "create table accounts as select generate_series(1, " + ACCOUNTS + ") id, 0 balance");
      AppServer.current().bindJdbc(side, Backends.postgresXa("bank_" + side, "maxTotal", "4"));
    }
    return Applications.war("bank");
  }

  @Test
  @Order(1) // Liberty restarts the application after the other test has unbound its pools.
  void concurrentTransfersKeepTheExactTotalAndLeaveNoConnectionOut() throws Exception {
    Random random = new Random(3);
    List<Callable<Integer>> transfers = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      String account = "" + (1 + random.nextInt(ACCOUNTS));
      int amount = 1 + random.nextInt(100);
      String ending = i % 80 == 40 ? "timeout" : i % 5 == 0 ? "rollback" : "commit";
      transfers.add(
          () ->
              Applications.call("bank", Bank.class, "transfer", account, "" + amount, ending)
                      .equals("true")
                  ? amount
                  : 0);
    }
    ExecutorService clients = Executors.newFixedThreadPool(8);
    int moved = 0;
    try {
      for (Future<Integer> transfer : clients.invokeAll(transfers, 3, TimeUnit.MINUTES)) {
        moved += transfer.get();
      }
    } finally {
      clients.shutdownNow();
    }

    assertThat(moved).isPositive();
    assertThat(Backends.query("bank_left", "select sum(balance) from accounts"))
        .isEqualTo("-" + moved);
    assertThat(Backends.query("bank_right", "select sum(balance) from accounts"))
        .isEqualTo("" + moved);
    assertThat(
            Backends.postgres()
                .query("select count(*) from pg_prepared_xacts where database like 'bank%'"))
        .isEqualTo("0");
    try (Pools pools = new Pools()) {
      soon()
          .until(() -> pools.pool("left").getNumActive() + pools.pool("right").getNumActive() == 0);
    }
  }

  @Test
  void aTransactionTakesNoMoreRoundTripsThanTheDriverAlone() throws Throwable {
    String update = "update accounts set id = id where false";
    try (Relay relay = Relay.to(Backends.postgres().port())) {
      String url = Backends.postgres().url(relay.port(), "bank_left");
      PGXADataSource driver = new PGXADataSource();
      driver.setUrl(url);
      XAConnection bare =
          driver.getXAConnection(Backends.postgres().username(), Backends.postgres().password());
      Connection connection = bare.getConnection();
      Xid xid = new MariaDbXid(1, new byte[] {1}, new byte[] {1});
      long alone =
          fewestRoundTrips(
              relay,
              () -> {
                bare.getXAResource().start(xid, XAResource.TMNOFLAGS);
                Sql.run(connection, update);
                bare.getXAResource().end(xid, XAResource.TMSUCCESS);
                bare.getXAResource().commit(xid, true);
              });
      bare.close();

      AppServer server = AppServer.current();
      server.bindJdbc("countedXa", Backends.postgresXa("bank_left", "url", url));
      server.bindJdbc("counted", Backends.postgres("bank_left", "url", url));
      assertThat(
              fewestRoundTrips(
                  relay,
                  () ->
                      Applications.call(
                          "bank", Jdbc.class, "runInTransaction", "countedXa", update)))
          .isEqualTo(alone);
      assertThat(
              fewestRoundTrips(
                  relay,
                  () ->
                      Applications.call("bank", Jdbc.class, "runInTransaction", "counted", update)))
          .isEqualTo(2);
      server.unbind("countedXa");
      server.unbind("counted");
    }
  }

  /** The fewest of several runs, since connecting, validating and recovery also talk. */
  private static long fewestRoundTrips(Relay relay, Executable work) throws Throwable {
    long fewest = Long.MAX_VALUE;
    for (int i = 0; i < 20; i++) {
      long before = relay.roundTrips();
      work.execute();
      fewest = Math.min(fewest, relay.roundTrips() - before);
    }
    return fewest;
  }
}
