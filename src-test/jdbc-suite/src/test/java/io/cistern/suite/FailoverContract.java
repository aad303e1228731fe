package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.mbeans.Notifications;
import io.cistern.test.Relay;
import io.cistern.test.ReplicatedPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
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

  FailoverContract(ReplicatedPair pair) {
    super(pair);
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
    writers.failed.forEach(
        (number, failure) -> {
          assertThat(failure.getSQLState()).as("%s", failure).isIn("08007", "08S02", "08003");
          if (failure.getSQLState().equals("08S02")) {
            assertThat(onFormer).doesNotContain(number);
            assertThat(onNew).doesNotContain(number);
          }
        });
    assertThat(mbean.getSwitchCount()).isEqualTo(1);
    assertThat(status(secondHost).current()).isTrue();
    assertThat(status(secondHost).numIdle()).isEqualTo(mbean.getNumIdle()).isPositive();
    assertThat(status(firstHost).numIdle()).isZero();
  }

  @Test
  void theErrorSaysWhatHasBecomeOfTheWork() throws Exception {
    String insert = "insert into " + newReplicatedTable() + " values (1)";
    startOnHosts();
    try (Connection autocommitting = pool.getConnection();
        Connection committing = pool.getConnection();
        Connection inTransaction = pool.getConnection();
        Connection resting = pool.getConnection()) {
      for (Connection connection : List.of(committing, inTransaction, resting)) {
        connection.setAutoCommit(false);
        execute(connection, insert);
      }
      relay.existing(Relay.Fault.SWALLOW, Relay.Direction.TO_CLIENT);
      Future<Throwable> write = failureOf(() -> execute(autocommitting, insert));
      Future<Throwable> commit = failureOf(committing::commit);
      Future<Throwable> statement = failureOf(() -> execute(inTransaction, insert));
      String count = insert.replaceAll("insert into (\\w+).*", "select count(*) from $1");
      eventually(() -> assertThat(database.query(count)).isEqualTo("2"));
      silence(relay);
      pair.promote();

      for (Future<Throwable> unknown : List.of(write, commit)) {
        assertThat(unknown.get())
            .isInstanceOf(SQLNonTransientConnectionException.class)
            .hasFieldOrPropertyWithValue("SQLState", "08007")
            .hasMessageContaining("outcome is unknown");
      }
      for (Future<Throwable> undone : List.of(statement, failureOf(resting::commit))) {
        assertThat(undone.get())
            .isInstanceOf(SQLTransientConnectionException.class)
            .hasFieldOrPropertyWithValue("SQLState", "08S02")
            .hasMessageContainingAll("primary has changed", "rolled back");
      }
      assertThatThrownBy(committing::rollback).hasFieldOrPropertyWithValue("SQLState", "08003");
      assertThat(database.query(count)).isEqualTo("2");
    }
  }

  private Future<Throwable> failureOf(ThrowingCallable call) {
    return threads.submit(() -> catchThrowable(call));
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
    DataSource source = deployOnHosts(false);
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
        .hasFieldOrPropertyWithValue("errorCode", XAException.XAER_RMFAIL);
    XAResource recovery = factory.createManagedConnection(null, null).getXAResource();
    assertThat(recovery.recover(XAResource.TMSTARTRSCAN)).hasSize(1);
    recovery.commit(xid, false);
    assertThat(second.query("select sum(a) from " + table)).isEqualTo("7");
  }
}
