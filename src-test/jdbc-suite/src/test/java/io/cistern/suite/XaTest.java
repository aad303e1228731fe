package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import io.cistern.test.Database;
import io.cistern.test.Relay;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two-phase commit with each driver. The test is the transaction manager, to time the faults. */
class XaTest {
  @Nested
  class OnPostgres extends Contract {
    OnPostgres() {
      super(postgres(), "postgresql", "org.postgresql.xa.PGXADataSource");
    }

    @Test
    void largeObjectsWorkInABranch() throws Exception {
      work(connection -> {
            PreparedStatement length =
                connection.prepareStatement("insert into " + table + " values (length(lo_get(?)))");
            length.setBlob(1, new ByteArrayInputStream(new byte[3]), 3);
            length.execute();
          })
          .commit(xid, true);
      assertThat(sum()).isEqualTo("3");
    }

    @Test
    void aTransactionWhoseConnectionCouldNotBeginGetsAnother() throws Exception {
      redeploy(settings -> settings.setValidateAfterIdleMillis("60000"));
      insert(1).commit(xid, true);
      relay.cut();
      xid = new RandomXid();
      server.begin(xid);
      assertThatThrownBy(() -> query(source, "select 1")).hasMessageContaining("could not begin");
      assertThat(query(source, "select 1")).isEqualTo("1");
    }
  }

  @Nested
  class OnMariaDb extends Contract {
    OnMariaDb() {
      super(mariaDb(), "mariadb", "org.mariadb.jdbc.MariaDbDataSource");
    }
  }

  @Nested
  class WithMySqlsDriver extends Contract {
    WithMySqlsDriver() {
      super(mariaDb(), "mysql", "com.mysql.cj.jdbc.MysqlXADataSource");
    }
  }

  abstract static class Contract extends PoolFixture {
    final FakeServer server = new FakeServer();
    final String table = newTable();
    DataSource source;
    Xid xid;
    private final String scheme;
    private final String className;

    private CisternResourceAdapter adapter;
    private JdbcManagedConnectionFactory factory;

    Contract(Database database, String scheme, String className) {
      super(database);
      this.scheme = scheme;
      this.className = className;
    }

    @BeforeEach
    void deploy() throws Exception {
      deploy(settings -> {});
    }

    final void redeploy(Consumer<JdbcManagedConnectionFactory> settings) throws Exception {
      undeploy();
      deploy(settings);
    }

    private void deploy(Consumer<JdbcManagedConnectionFactory> settings) throws Exception {
      adapter = new CisternResourceAdapter();
      factory = new JdbcManagedConnectionFactory();
      factory.setResourceAdapter(adapter);
      factory.setPoolName("suite");
      factory.setUrl(url().replaceFirst("^jdbc:\\w+", "jdbc:" + scheme));
      factory.setUsername(database.username());
      factory.setPassword(database.password());
      factory.setDataSourceClassName(className);
      factory.setShutdownWaitMillis("0");
      factory.setMaxTotal("1");
      settings.accept(factory);
      adapter.start(server.context());
      source = (DataSource) factory.createConnectionFactory(server);
    }

    @AfterEach
    void undeploy() {
      adapter.stop();
    }

    @Test
    void oneConnectionServesEachOutcomeInTurnAndIsCleanAfterIt() throws Exception {
      insert(1).commit(xid, true);
      insert(10).rollback(xid);
      prepare(100).commit(xid, false);
      prepare(1000).rollback(xid);
      try (Connection outside = source.getConnection()) {
        execute(outside, "insert into " + table + " values (10000)");
      }
      assertThat(sum()).isEqualTo("10101");
      assertThat(mbean.getCreatedCount()).as("%s", log).isEqualTo(1);
    }

    @Test
    void aResetOfTheSessionLeavesTheNextBranchWhole() throws Exception {
      work("set names 'utf8'").commit(xid, true);
      insert(1).rollback(xid);
      work("set names 'utf8'").rollback(xid);
      prepare(10).commit(xid, false);
      assertThat(sum()).isEqualTo("10");
      assertThat(mbean.getCreatedCount()).as("%s", log).isEqualTo(1);
    }

    @Test
    void aTransactionThatRunsNothingCostsNoRoundTrip() throws Exception {
      redeploy(settings -> settings.setValidateAfterIdleMillis("60000"));
      insert(1).commit(xid, true);
      long before = relay.roundTrips();
      server.begin(new RandomXid());
      source.getConnection().close();
      assertThat(relay.roundTrips()).isEqualTo(before);
    }

    @Test
    void aRollbackFromAnotherThreadStoresNothing() throws Exception {
      XAResource branch = insert(1);
      threads
          .submit(
              () -> {
                branch.rollback(xid);
                return null;
              })
          .get();
      insert(10).commit(xid, true);
      assertThat(sum()).isEqualTo("10");
    }

    @Test
    void sqlCannotEndTheTransaction() throws Exception {
      redeploy(settings -> settings.setDataSourceClassName(null));
      List<String> endings =
          scheme.equals("postgresql")
              ? List.of("commit", "rollback", "end", "abort")
              : List.of("commit", "rollback", "begin", "start transaction", "set autocommit = 1");
      work(connection -> {
            execute(connection, "insert into " + table + " values (1)");
            for (String sql : endings) {
              assertThatThrownBy(() -> execute(connection, sql)).hasMessageContaining("JTA");
            }
            execute(connection, "insert into " + table + " values (10)");
          })
          .rollback(xid);
      assertThat(sum()).isNull();
    }

    @Test
    void aBranchThatOnlyReadIsRecoveredWithoutAFalseAlarm() throws Exception {
      XAResource branch = work("select count(*) from " + table);
      assertThat(branch.prepare(xid)).isEqualTo(XAResource.XA_OK);
      server.enlisted.get(0).cleanup();
      eventually(() -> assertThat(commits(branch)).isTrue());
    }

    @Test
    void recoveryIsNotStarvedByThoseWhoWaitForItsLocks() throws Exception {
      database.execute("insert into " + table + " values (1)");
      XAResource branch = work("update " + table + " set a = 10");
      branch.prepare(xid);
      server.enlisted.get(0).cleanup();
      try (Connection only = source.getConnection()) {
        mbean.setMaxWaitMillis(200);
        Future<Integer> blocked =
            threads.submit(
                () -> only.createStatement().executeUpdate("update " + table + " set a = a + 1"));
        eventually(() -> assertThat(commits(branch)).isTrue());
        assertThat(blocked.get()).isEqualTo(1);
        eventually(() -> assertThat(relay.open()).isEqualTo(1));
      }
      assertThat(sum()).isEqualTo("11");
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void aPreparedBranchOutlivesTheAdapterAndIsRecovered(String autoCommit) throws Exception {
      prepare(1);
      redeploy(settings -> settings.setDefaultAutoCommit(autoCommit));
      XAResource recovery = factory.createManagedConnection(null, null).getXAResource();
      assertThat(recovery.recover(XAResource.TMSTARTRSCAN)).hasSize(1);
      assertThat(sum()).isNull();
      eventually(() -> assertThat(commits(recovery)).isTrue());
      assertThat(sum()).isEqualTo("1");
      assertThat(assertThrows(XAException.class, () -> recovery.commit(xid, false)).errorCode)
          .isEqualTo(XAException.XAER_NOTA);
    }

    @Test
    void aBranchThatItsLostSessionStillHoldsIsNotReportedAsFinished() throws Exception {
      XAResource branch = prepare(1);
      // The database does not see the connection end.
      relay.existing(Relay.Fault.STALL, Relay.Direction.TO_SERVER);
      server.enlisted.get(0).cleanup();
      if (!commits(branch)) {
        relay.heal();
        eventually(() -> assertThat(commits(branch)).isTrue());
      }
      assertThat(sum()).isEqualTo("1");
    }

    /** A transaction manager tries again after this one failure, and forgets after any other. */
    private boolean commits(XAResource resource) {
      try {
        resource.commit(xid, false);
        return true;
      } catch (XAException e) {
        if (e.errorCode != XAException.XAER_RMFAIL) {
          throw new IllegalStateException("XA error " + e.errorCode, e);
        }
        return false;
      }
    }

    private XAResource prepare(int value) throws Exception {
      XAResource branch = insert(value);
      assertThat(branch.prepare(xid)).isEqualTo(XAResource.XA_OK);
      return branch;
    }

    final XAResource insert(int value) throws Exception {
      return work("insert into " + table + " values (" + value + ")");
    }

    private XAResource work(String sql) throws Exception {
      return work(connection -> execute(connection, sql));
    }

    final XAResource work(Work work) throws Exception {
      xid = new RandomXid();
      server.begin(xid);
      try (Connection connection = source.getConnection()) {
        work.run(connection);
      }
      server.leave();
      return server.enlisted.get(0).getXAResource();
    }

    final String sum() {
      return database.query("select sum(a) from " + table);
    }
  }
}
