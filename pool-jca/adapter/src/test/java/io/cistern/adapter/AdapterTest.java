package io.cistern.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ManagedConnection;
import jakarta.transaction.Status;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.glassfish.ChangedManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AdapterTest {
  private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();
  private static final ObjectName POOL = ObjectNames.pool("tested", 1);

  private final FakeServer server = new FakeServer();
  private final CisternResourceAdapter adapter = new CisternResourceAdapter();
  private final JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();
  private final PoolMXBean pool = JMX.newMXBeanProxy(BEANS, POOL, PoolMXBean.class);
  private final String url = "jdbc:h2:mem:" + UUID.randomUUID();
  private Connection observer;

  @BeforeEach
  void configure() throws Exception {
    observer = DriverManager.getConnection(url);
    query(observer, "create table notes (n int)");
    factory.setResourceAdapter(adapter);
    factory.setPoolName("tested");
    factory.setUrl(url);
  }

  @AfterEach
  void stop() throws SQLException {
    adapter.stop();
    observer.close();
    assertThat(BEANS.isRegistered(POOL)).isFalse();
  }

  @Test
  void aFactoryThatTheServerThrowsAwayOpensNothing() throws Exception {
    factory.setMinIdle("2");
    adapter.start(server.context());
    factory.getTransactionSupport();

    assertThat(BEANS.isRegistered(POOL)).isFalse();
    assertThat(sessions()).isZero();
  }

  @Test
  void aFactoryMadeBeforeItsAdapterStartsFillsWhenItDoesAndClosesWhenItStops() throws Exception {
    factory.setMinIdle("2");
    DataSource source = (DataSource) factory.createConnectionFactory(server);
    assertThatThrownBy(source::getConnection).hasMessageContaining("not running");

    adapter.start(server.context());
    await().until(() -> pool.getNumIdle() == 2);
    adapter.stop();
    assertThat(sessions()).isZero();
    assertThatThrownBy(source::getConnection).hasMessageContaining("not running");
  }

  @Test
  void aGlassFishThatHidesItsNonTransactionalViewsIsRefused() {
    adapter.start(server.context());

    assertThatThrownBy(() -> factory.createConnectionFactory(new ChangedManager()))
        .hasMessageContaining("__nontx");
    assertThat(BEANS.isRegistered(POOL)).isFalse();
  }

  @Test
  void aPoolThatOnlyAPingStartedEndsWithIt() throws Exception {
    adapter.start(server.context());
    ManagedConnection pinged = factory.createManagedConnection(null, null);
    assertThat(pool.getBorrowedCount()).isEqualTo(1);
    pinged.destroy();

    assertThat(BEANS.isRegistered(POOL)).isFalse();
    assertThat(sessions()).isZero();
  }

  @Test
  void aMissingDriverOrContradictorySizesNameThePoolAndTheSetting() {
    factory.setUrl("jdbc:nosuch:database");
    DataSource source = start();
    assertThatThrownBy(source::getConnection).hasMessageContainingAll("\"tested\"", "driverPath");

    factory.setUrl(url);
    factory.setMaxTotal("2");
    factory.setMinIdle("3");
    assertThatThrownBy(source::getConnection).hasMessageContainingAll("\"tested\"", "minIdle");
  }

  @Test
  void whenEnlistingFailsTheConnectionIsFreeAgain() throws Exception {
    DataSource source = start();
    source.getConnection().close();
    server.refusesToEnlist = true;
    server.begin();

    assertThatThrownBy(source::getConnection).hasMessageContaining("could not enlist");
    assertThat(pool.getBorrowedCount()).isEqualTo(2);
    assertThat(pool.getNumActive()).isZero();
  }

  @Test
  void aConnectionThatDoesNoWorkIsNotEnlistedAndComesBackWithItsTransaction() throws Exception {
    DataSource source = startAndCommitOnce();
    for (int outcome : new int[] {Status.STATUS_COMMITTED, Status.STATUS_ROLLEDBACK}) {
      server.begin();
      Connection idle = source.getConnection();
      assertThat(idle.getAutoCommit()).isFalse();
      assertThat(server.enlisted).isEmpty();
      server.complete(outcome);

      assertThat(pool.getNumActive()).isZero();
      assertThat(pool.getDestroyedCount()).isZero();
    }
  }

  @Test
  void whenEnlistingFailsAtTheFirstWorkNothingAutocommitsAndTheConnectionIsFreeAgain()
      throws Exception {
    DataSource source = startAndCommitOnce();
    server.refusesToEnlist = true;
    server.begin();
    Connection connection = source.getConnection();
    assertThatThrownBy(() -> query(connection, "insert into notes values (1)"))
        .hasMessageContaining("could not enlist");
    assertThatThrownBy(() -> query(connection, "insert into notes values (1)"))
        .hasMessageContaining("could not enlist");
    assertThat(pool.getNumActive()).isZero();
    assertThat(query(observer, "select count(*) from notes")).isZero();
    server.refusesToEnlist = false;
    query(source.getConnection(), "insert into notes values (1)");
    server.complete(Status.STATUS_COMMITTED);
    assertThat(query(observer, "select count(*) from notes")).isEqualTo(1);
  }

  @Test
  void aTimeoutBeforeTheFirstWorkTakesTheConnectionAndAllowsNoOther() throws Exception {
    DataSource source = startAndCommitOnce();
    server.begin();
    Connection connection = source.getConnection();
    FutureTask<Void> reaper =
        new FutureTask<>(
            () -> {
              server.complete(Status.STATUS_ROLLEDBACK);
              return null;
            });
    new Thread(reaper).start();
    reaper.get();
    assertThatThrownBy(() -> query(connection, "insert into notes values (1)"))
        .hasMessageContaining("timed out");
    assertThatThrownBy(source::getConnection).isInstanceOf(SQLException.class);
    assertThat(pool.getNumActive()).isZero();
    assertThat(query(observer, "select count(*) from notes")).isZero();
  }

  @Test
  void aRollbackFromAnotherThreadLeavesNothingOfTheStatementsThatRaceIt() throws Exception {
    DataSource source = start();
    for (int round = 0; round < 100; round++) {
      server.begin();
      try (Connection connection = source.getConnection();
          PreparedStatement insert = connection.prepareStatement("insert into notes values (1)")) {
        insert.executeUpdate();
        ManagedConnection enlisted = server.enlisted.get(0);
        FutureTask<Void> reaper =
            new FutureTask<>(
                () -> {
                  enlisted.getLocalTransaction().rollback();
                  enlisted.cleanup();
                  return null;
                });
        new Thread(reaper).start();
        assertThatThrownBy(
                () -> {
                  for (int i = 0; i < 5_000_000; i++) {
                    insert.executeUpdate();
                  }
                })
            .isInstanceOf(SQLException.class);
        reaper.get();
      }
      server.leave();
    }
    await().until(() -> pool.getNumTotal() == pool.getNumIdle());
    assertThat(query(observer, "select count(*) from notes")).isZero();
  }

  @Test
  void aBranchThatTheServerCleanedUpCannotCommit() throws Exception {
    DataSource source = start();
    server.begin();
    query(source.getConnection(), "insert into notes values (1)");
    ManagedConnection enlisted = server.enlisted.get(0);
    enlisted.cleanup();

    assertThatThrownBy(enlisted.getLocalTransaction()::commit)
        .isInstanceOf(ResourceException.class);
    assertThat(query(observer, "select count(*) from notes")).isZero();
  }

  @Test
  void recoveryScansThatFailLeaveTheDatabasesConnectionCountLevel() throws Exception {
    factory.setDataSourceClassName(Unscannable.class.getName());
    start();
    XAResource resource = factory.createManagedConnection(null, null).getXAResource();
    for (int scan = 0; scan < 30; scan++) {
      assertThatThrownBy(() -> resource.recover(XAResource.TMSTARTRSCAN))
          .isInstanceOfSatisfying(
              XAException.class, e -> assertThat(e.errorCode).isEqualTo(XAException.XAER_RMFAIL));
    }
    await().until(() -> pool.getNumActive() == 0 && sessions() <= 1);
  }

  @Test
  void aFactorySurvivesThePassivationOfTheBeanThatHoldsIt() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(start());
    }
    DataSource back =
        (DataSource)
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    try (Connection connection = back.getConnection()) {
      assertThat(query(connection, "select 7")).isEqualTo(7);
      assertThat(pool.getNumActive()).isEqualTo(1);
    }
  }

  private DataSource start() {
    adapter.start(server.context());
    return (DataSource) factory.createConnectionFactory(server);
  }

  private DataSource startAndCommitOnce() throws Exception {
    DataSource source = start();
    server.begin();
    query(source.getConnection(), "select 1");
    server.complete(Status.STATUS_COMMITTED);
    return source;
  }

  private int sessions() throws SQLException {
    return query(observer, "select count(*) - 1 from information_schema.sessions");
  }

  private static int query(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next()
          ? statement.getResultSet().getInt(1)
          : -1;
    }
  }
}
