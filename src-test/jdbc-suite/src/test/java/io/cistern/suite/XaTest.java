package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import io.cistern.test.Database;
import io.cistern.test.Relay;
import java.sql.Connection;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Two-phase commit with each driver. The test is the transaction manager, to time the faults. */
class XaTest {
  @Nested
  class OnPostgres extends Contract {
    OnPostgres() {
      super(postgres(), "postgresql", "org.postgresql.xa.PGXADataSource");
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
    private final FakeServer server = new FakeServer();
    private final String scheme;
    private final String className;
    private final String table = newTable();
    private CisternResourceAdapter adapter;
    private JdbcManagedConnectionFactory factory;
    private DataSource source;
    private Xid xid;

    Contract(Database database, String scheme, String className) {
      super(database);
      this.scheme = scheme;
      this.className = className;
    }

    @BeforeEach
    void deploy() throws Exception {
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
      factory.setValidateAfterIdleMillis("60000");
      undeploy();
      adapter.start(server.context());
      source = (DataSource) factory.createConnectionFactory(server);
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
    void aPreparedBranchOutlivesTheAdapterAndIsRecovered() throws Exception {
      prepare(1);
      undeploy();
      deploy();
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

    private XAResource insert(int value) throws Exception {
      return work("insert into " + table + " values (" + value + ")");
    }

    private XAResource work(String sql) throws Exception {
      xid = new RandomXid();
      server.begin(xid);
      try (Connection connection = source.getConnection()) {
        execute(connection, sql);
      }
      server.leave();
      return server.enlisted.get(0).getXAResource();
    }

    private String sum() {
      return database.query("select sum(a) from " + table);
    }
  }
}
