package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import io.cistern.mbeans.Notifications;
import io.cistern.test.ReplicatedPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A pool with {@code hosts} follows the primary of real streaming replication. */
abstract class FailoverContract extends HostsFixture {
  enum Loss {
    KILLED,
    FROZEN,
    CUT_OFF
  }

  private final String xaDataSourceClass;

  FailoverContract(ReplicatedPair pair, String xaDataSourceClass) {
    super(pair);
    this.xaDataSourceClass = xaDataSourceClass;
  }

  @ParameterizedTest
  @EnumSource
  void writersFollowAPromotionAndNeverGoBack(Loss loss) throws Exception {
    startOnHosts("maxTotal=4");
    Writers writers = new Writers(pool, newReplicatedTable(), threads);
    switch (loss) {
      case KILLED -> database.kill();
      case FROZEN -> database.freeze();
      case CUT_OFF -> silence(relay);
    }
    pair.promote();
    writers.awaitEach();
    int lastBeforeSwitch = writers.awaitEach();
    eventually(
        () ->
            assertThat(messagesOf(Notifications.SWITCH))
                .singleElement()
                .asString()
                .contains("from " + firstHost + " to " + secondHost));

    switch (loss) {
      case KILLED -> database.restart();
      case FROZEN -> database.thaw();
      case CUT_OFF -> relay.heal();
    }
    eventually(
        () ->
            assertThat(messagesOf(Notifications.SEVERAL_PRIMARIES))
                .first()
                .asString()
                .contains("stays on " + secondHost, firstHost + " is WRITABLE"));
    writers.awaitEach();
    List<Integer> onFormer = writers.storedOn(database);
    bringFirstBackAsReplica();
    awaitRole(firstHost, "REPLICA");
    writers.awaitEach();
    writers.stop();

    List<Integer> onNew = writers.storedOn(second);
    assertThat(onFormer).doesNotHaveDuplicates().allMatch(number -> number <= lastBeforeSwitch);
    assertThat(onNew)
        .doesNotHaveDuplicates()
        .containsAll(writers.acknowledged.stream().filter(n -> n > lastBeforeSwitch).toList());
    assertThat(writers.failedBorrows).isEmpty();
    assertThat(writers.failed.keySet()).allMatch(number -> number <= lastBeforeSwitch);
    assertThat(mbean.getSwitchCount()).isEqualTo(1);
    assertThat(status(secondHost).current()).isTrue();
    assertThat(status(secondHost).numIdle()).isEqualTo(mbean.getNumIdle()).isPositive();
    assertThat(status(firstHost).numIdle()).isZero();
  }

  @Test
  void borrowersWaitThroughAPlannedSwitch() throws Exception {
    startOnHosts();
    Connection held = pool.getConnection();
    assertThat(portOf(held)).isEqualTo(database.port());
    pair.fencePrimary();
    eventually(() -> assertThat(held.isClosed()).isTrue());
    Future<Integer> waiter = threads.submit(this::portOfNextConnection);
    eventually(() -> assertThat(mbean.getLastFailure()).contains("No host is writable", firstHost));
    assertThat(waiter).isNotDone();
    pair.promote();
    assertThat(waiter.get()).isEqualTo(second.port());
    assertThat(messagesOf(Notifications.SEVERAL_PRIMARIES)).isEmpty();
  }

  @Test
  void withTwoWritableHostsItStaysOrElseWaits() throws Exception {
    startOnHosts();
    assertThat(portOfNextConnection()).isEqualTo(database.port());
    pair.promote();
    eventually(() -> assertThat(messagesOf(Notifications.SEVERAL_PRIMARIES)).isNotEmpty());
    mbean.clear();
    assertThat(portOfNextConnection()).isEqualTo(database.port());
    assertThat(log).anyMatch(line -> line.contains("SEVERE") && line.contains("does not guess"));

    pool.close();
    startOnHosts();
    awaitRole(firstHost, "WRITABLE");
    awaitRole(secondHost, "WRITABLE");
    Future<Integer> waiter = threads.submit(this::portOfNextConnection);
    eventually(() -> assertThat(mbean.getLastFailure()).contains("does not guess"));
    database.kill();
    assertThat(waiter.get()).isEqualTo(second.port());
  }

  @Test
  void aWrongPasswordIsRefusedAsByOneServer() throws Exception {
    startOnHosts("password=not-The-Secret");
    assertThatThrownBy(pool::getConnection)
        .isInstanceOfSatisfying(
            SQLNonTransientConnectionException.class,
            refusal -> assertThat(refusal.getSQLState()).startsWith("28"));
    assertThat(log).noneMatch(line -> line.contains("not-The-Secret"));
  }

  @Test
  void oneWatcherServesAllTenants() throws Exception {
    List<String> tenants = List.of("acme", "globex", "initech");
    tenants.forEach(tenant -> database.execute("create database " + tenant));
    pair.awaitStandby();
    startOnHosts("url=" + pair.urlWithPlaceholder("{key}"));
    assertThatThrownBy(() -> pool.forKey("nobody").getConnection())
        .isInstanceOf(SQLNonTransientConnectionException.class);
    assertAllOn(tenants, database.port());
    eventually(() -> assertThat(secondRelay.open()).isEqualTo(1));
    silence(relay);
    pair.promote();
    eventually(() -> assertThat(mbean.getSwitchCount()).isEqualTo(1));
    assertAllOn(tenants, second.port());
  }

  private void assertAllOn(List<String> tenants, int port) throws SQLException {
    for (String tenant : tenants) {
      try (Connection connection = pool.forKey(tenant).getConnection()) {
        assertThat(portOf(connection)).isEqualTo(port);
        assertThat(connection.getCatalog()).isEqualTo(tenant);
      }
    }
  }

  @Test
  void recoveryCommitsAPreparedBranchOnTheNewPrimary() throws Exception {
    String table = newReplicatedTable();
    FakeServer server = new FakeServer();
    CisternResourceAdapter adapter = new CisternResourceAdapter();
    adapter.start(server.context());
    try {
      JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();
      factory.setResourceAdapter(adapter);
      factory.setPoolName("suite");
      factory.setUrl(url());
      factory.setHosts(hosts());
      factory.setUsername(ReplicatedPair.USER);
      factory.setPassword(database.password());
      factory.setDataSourceClassName(xaDataSourceClass);
      factory.setShutdownWaitMillis("0");
      DataSource source = (DataSource) factory.createConnectionFactory(server);
      Xid xid = new RandomXid();
      server.begin(xid);
      try (Connection connection = source.getConnection()) {
        execute(connection, "insert into " + table + " values (7)");
      }
      server.leave();
      XAResource branch = server.enlisted.get(0).getXAResource();
      assertThat(branch.prepare(xid)).isEqualTo(XAResource.XA_OK);
      pair.awaitStandby();

      silence(relay);
      pair.promote();
      assertThatThrownBy(() -> branch.commit(xid, false))
          .hasFieldOrPropertyWithValue("errorCode", javax.transaction.xa.XAException.XAER_RMFAIL);
      XAResource recovery = factory.createManagedConnection(null, null).getXAResource();
      assertThat(recovery.recover(XAResource.TMSTARTRSCAN)).hasSize(1);
      recovery.commit(xid, false);
      assertThat(second.query("select sum(a) from " + table)).isEqualTo("7");
    } finally {
      adapter.stop();
    }
  }
}
