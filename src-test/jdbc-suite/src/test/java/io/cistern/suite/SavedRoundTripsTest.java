package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.test.Database;
import io.cistern.test.Relay;
import jakarta.resource.spi.ManagedConnection;
import jakarta.transaction.Status;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the pool leaves unsent, and what it must not. */
class SavedRoundTripsTest {
  @Nested
  class OnPostgres extends EnforcingContract {
    OnPostgres() {
      super(postgres(), "postgresql", "org.postgresql.xa.PGXADataSource");
    }

    @Override
    List<String> locks() {
      return List.of(
          "select pg_advisory_xact_lock(1)",
          "lock table " + table + " in access share mode",
          "select pg_notify('a', 'b')");
    }

    @Override
    String notEnforcing() {
      return "dataSource.readOnlyMode=ignore";
    }

    @Override
    String leavingState() {
      return "set work_mem = 4000";
    }

    @Test
    void aTenantsSchemaIsSentOnceAndNoOtherBorrowerFindsIt() throws Exception {
      start("maxTotal=1");
      assertThat(
              roundTrips(
                  () ->
                      borrow(
                          connection -> {
                            connection.setSchema("pg_catalog");
                            query(connection, "select 1");
                          })))
          .isEqualTo(1);
      borrow(
          connection -> {
            connection.setAutoCommit(false);
            query(connection, "select 1");
            connection.rollback();
            assertThat(connection.getSchema()).isEqualTo("public");
          });
    }
  }

  @Nested
  class WithMySqlsDriver extends Contract {
    WithMySqlsDriver() {
      super(mariaDb(), "mysql", "com.mysql.cj.jdbc.MysqlXADataSource");
    }

    @Override
    String notEnforcing() {
      return "dataSource.readOnlyPropagatesToServer=false";
    }
  }

  @Nested
  class OnMariaDb extends EnforcingContract {
    OnMariaDb() {
      super(mariaDb(), "mariadb", "org.mariadb.jdbc.MariaDbDataSource");
    }

    @Override
    String notEnforcing() {
      return "dataSource.readOnlyPropagatesToServer=false";
    }

    @Test
    void modesSetBackInsideATransactionDoNotReachTheNextBorrower() throws Exception {
      start("maxTotal=1");
      borrow(
          connection -> {
            connection.setAutoCommit(false);
            connection.setReadOnly(true);
            execute(connection, "commit", "select * from " + table);
            connection.setReadOnly(false);
            connection.setAutoCommit(true);
          });
      borrow(connection -> execute(connection, "insert into " + table + " values (1)"));
      assertThat(query("select count(*) from " + table)).isEqualTo("1");
    }

    @Test
    void anIdleConnectionHoldsNoLockOnATableWithoutTransactions() throws Exception {
      database.execute("alter table " + table + " engine = MyISAM");
      start();
      borrow(connection -> transaction(connection, false, "select * from " + table));
      borrow(
          connection -> {
            connection.setAutoCommit(false);
            execute(connection, "select * from " + table);
          });
      database.execute("alter table " + table + " nowait add b int");
      assertThat(query("select count(b) from " + table)).isEqualTo("0");
    }

    @Test
    void borrowersThatWantDifferentModesEachFindAConnectionThatHasThem() throws Exception {
      start();
      warm(2);
      Request both =
          () -> {
            borrow(connection -> transaction(connection, false, "select * from " + table));
            query("select 1");
          };
      assertThat(roundTrips(both)).isEqualTo(3);
    }
  }

  /** For a driver that has the server enforce read-only mode. MySQL's does not do so on MariaDB. */
  abstract static class EnforcingContract extends Contract {
    EnforcingContract(Database database, String scheme, String xaClass) {
      super(database, scheme, xaClass);
    }

    /** Statements that a read-only transaction may run, and that others may wait for. */
    List<String> locks() {
      return List.of("select * from " + table + " lock in share mode", "select get_lock('a', 0)");
    }

    @Test
    void onlyAReadOnlyTransactionOfPlainQueriesEndsOnAWorker() throws Exception {
      warmOnASlowNetwork("maxTotal=1");
      String read = "select * from " + table;
      assertThat(commitsWithoutWaiting(connection -> begin(connection, true, read))).isTrue();
      assertThat(commitsWithoutWaiting(connection -> begin(connection, false, read))).isFalse();
      assertThat(
              commitsWithoutWaiting(
                  connection -> {
                    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
                    begin(connection, true, read);
                  }))
          .isFalse();
      assertThat(
              commitsWithoutWaiting(
                  connection -> {
                    begin(connection, true);
                    connection.createStatement().executeQuery(read);
                  }))
          .isFalse();
      for (String lock : locks()) {
        assertThat(commitsWithoutWaiting(connection -> begin(connection, true, read, lock)))
            .as(lock)
            .isFalse();
      }
    }

    @Test
    void aPoolThatRefusesWaitersHasItsConnectionBackWhenCloseReturns() throws Exception {
      warmOnASlowNetwork("maxTotal=1", "whenExhaustedAction=FAIL");
      assertThat(mbean.getNumActive()).isZero();
    }

    @Test
    void aConnectionThatDiesUnderAWorkersCommitHarmsNoBorrower() throws Exception {
      warmOnASlowNetwork("maxTotal=1");
      borrow(
          connection -> {
            begin(connection, true, "select * from " + table);
            relay.existing(Relay.Fault.CUT, Relay.Direction.TO_SERVER);
            connection.commit();
          });
      assertThat(query("select 1")).isEqualTo("1");
    }
  }

  abstract static class Contract extends PoolFixture {
    final String table = newTable();
    private final String scheme;
    private final String xaClass;

    Contract(Database database, String scheme, String xaClass) {
      super(database);
      this.scheme = scheme;
      this.xaClass = xaClass;
    }

    @Override
    String url() {
      return super.url().replaceFirst("jdbc:\\w+", "jdbc:" + scheme);
    }

    /** The setting with which the driver tells the server nothing of read-only mode. */
    abstract String notEnforcing();

    /** Does what Spring does. */
    static void transaction(Connection connection, boolean readOnly, String... sql)
        throws SQLException {
      begin(connection, readOnly, sql);
      connection.commit();
      connection.setAutoCommit(true);
      connection.setReadOnly(false);
    }

    static void begin(Connection connection, boolean readOnly, String... sql) throws SQLException {
      connection.setReadOnly(readOnly);
      connection.setAutoCommit(false);
      for (String one : sql) {
        try (Statement statement = connection.createStatement()) {
          if (one.startsWith("select")) {
            statement.executeQuery(one);
          } else {
            statement.executeUpdate(one);
          }
        }
      }
    }

    /** Lets the pool learn that a round trip is slow. */
    final void warmOnASlowNetwork(String... settings) throws Exception {
      relay.delayAnswers(Duration.ofMillis(1));
      start(settings);
      for (int round = 0; round < 3; round++) {
        borrow(connection -> transaction(connection, true, "select * from " + table));
      }
    }

    /** Whether a commit returns while the server's answers are held back. */
    final boolean commitsWithoutWaiting(Work work) throws Exception {
      try (Connection connection = pool.getConnection()) {
        work.run(connection);
        long before = relay.roundTrips();
        relay.existing(Relay.Fault.STALL, Relay.Direction.TO_CLIENT);
        long saved = mbean.getRoundTripsSavedCount();
        Future<?> commit =
            threads.submit(
                () -> {
                  connection.commit();
                  return null;
                });
        eventually(() -> assertThat(relay.roundTrips()).isGreaterThan(before));
        // The count rises before a worker is given the commit.
        boolean handedOver = mbean.getRoundTripsSavedCount() > saved;
        if (handedOver) {
          commit.get();
        }
        relay.heal();
        commit.get();
        return handedOver;
      }
    }

    @Test
    void aServerThatDoesNotEnforceReadOnlyModeIsWaitedFor() throws Exception {
      warmOnASlowNetwork("maxTotal=1", notEnforcing());
      assertThat(
              commitsWithoutWaiting(
                  connection -> begin(connection, true, "select * from " + table)))
          .isFalse();
    }

    @Test
    void aLoginAndAResetAddFewRoundTripsToTheDriversOwn() throws Exception {
      DriverManager.getConnection(url(), database.username(), database.password()).close();
      // The driver's goodbye is counted as well.
      eventually(() -> assertThat(relay.open()).isZero());
      long ofDriver = relay.roundTrips();
      start("maxTotal=1");
      long ofLogin =
          roundTrips(
              () -> {
                mbean.clear();
                borrow(connection -> {});
              });
      long ofReset = roundTrips(() -> borrow(connection -> execute(connection, leavingState())));
      assertThat(ofLogin - ofDriver)
          .isLessThanOrEqualTo(Map.of("postgresql", 2, "mariadb", 3, "mysql", 6).get(scheme));
      assertThat(ofReset - 1)
          .isLessThanOrEqualTo(Map.of("postgresql", 2, "mariadb", 3, "mysql", 7).get(scheme));
    }

    String leavingState() {
      return "set @a = 1";
    }

    @Test
    void aTransactionWithoutAStatementSendsNothing() throws Exception {
      start();
      assertThat(
              roundTrips(
                  () ->
                      borrow(
                          connection -> {
                            int level = connection.getTransactionIsolation();
                            connection.setTransactionIsolation(level);
                            assertThat(connection.isReadOnly()).isFalse();
                            transaction(connection, true);
                          })))
          .isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJtaTransactionSendsOnlyWhatTheDatabaseNeeds(boolean xa) throws Exception {
      FakeServer server = new FakeServer();
      CisternResourceAdapter adapter = new CisternResourceAdapter();
      try {
        DataSource source =
            server.deploy(
                adapter,
                factory -> {
                  factory.setPoolName("suite");
                  factory.setUrl(url());
                  factory.setDataSourceClassName(xa ? xaClass : null);
                  factory.setUsername(database.username());
                  factory.setPassword(database.password());
                });
        // A branch is begun and ended by statements of its own, or on PostgreSQL only begun.
        int ofBranch = !xa ? 0 : scheme.equals("postgresql") ? 1 : 2;
        assertThat(roundTrips(() -> inJta(server, source, false))).isZero();
        assertThat(
                roundTrips(
                    () -> inJta(server, source, false, "insert into " + table + " values (1)")))
            .isEqualTo(2 + ofBranch);
        relay.delayAnswers(Duration.ofMillis(1));
        assertThat(roundTrips(() -> inJta(server, source, true, "select * from " + table)))
            // PostgreSQL's branch is made read-only by a further statement.
            .isEqualTo(2 + (xa ? 2 : 0));
        assertThat(database.query("select count(*) from " + table)).isEqualTo("12");
      } finally {
        adapter.stop();
      }
    }

    private static void inJta(FakeServer server, DataSource source, boolean readOnly, String... sql)
        throws Exception {
      Xid xid = new RandomXid();
      server.begin(xid);
      try (Connection connection = source.getConnection()) {
        begin(connection, readOnly, sql);
      }
      for (ManagedConnection enlisted : server.enlisted) {
        enlisted.getXAResource().commit(xid, true);
      }
      server.enlisted.clear();
      server.complete(Status.STATUS_COMMITTED);
      server.leave();
    }
  }
}
