package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.test.Database;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a JTA transaction on a pool without XA reports, and what the database then holds. */
@Timeout(120)
class OnePhaseTest {
  private final FakeServer server = new FakeServer();
  private final CisternResourceAdapter adapter = new CisternResourceAdapter();
  private final Xid xid = new RandomXid();
  private final String table = "t" + UUID.randomUUID().toString().replace("-", "");
  private Database database;
  private Connection connection;

  @AfterEach
  void stop() {
    adapter.stop();
  }

  private void begin(Database on, String driver) throws Exception {
    database = on;
    database.execute(
        "create table " + table + " (a int primary key)", "insert into " + table + " values (0)");
    beginAt(database.url().replace("mariadb", driver), null);
  }

  private void beginAt(String url, String driverClass) throws Exception {
    DataSource source =
        server.deploy(
            adapter,
            factory -> {
              factory.setUrl(url);
              factory.setDriverClassName(driverClass);
              factory.setUsername(database.username());
              factory.setPassword(database.password());
            });
    server.begin(xid);
    connection = source.getConnection();
  }

  private XAResource resource() throws Exception {
    return server.enlisted.get(0).getXAResource();
  }

  private void run(String... sql) throws SQLException {
    for (String one : sql) {
      PoolFixture.execute(connection, one.replace("%s", table));
    }
  }

  private String stored() {
    return database.query("select sum(a) from " + table);
  }

  private static int codeOf(Throwable failure) {
    return ((XAException) failure).errorCode;
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void halfATransactionIsNeverCommittedWhateverErrorUndidTheOtherHalf(String driver)
      throws Exception {
    PoolFixture.mariaDb().execute("set global innodb_snapshot_isolation = on");
    try {
      begin(PoolFixture.mariaDb(), driver);
    } finally {
      database.execute("set global innodb_snapshot_isolation = default");
    }
    run("select * from %s", "insert into %s values (1)");
    database.execute("update " + table + " set a = 10 where a = 0");
    Throwable first = catchThrowable(() -> run("update %s set a = 20 where a = 10"));
    assertThat(((SQLException) first).getErrorCode()).isEqualTo(1020);
    run("insert into %s values (2)");

    Throwable failure = catchThrowable(() -> resource().commit(xid, true));
    assertThat(codeOf(failure)).isEqualTo(XAException.XA_RBROLLBACK);
    assertThat(failure.getCause().getCause()).isSameAs(first);
    assertThat(stored()).isEqualTo("10");
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void aFailureThatUndoesOnlyItsStatementLetsTheRestCommit(String driver) throws Exception {
    begin(PoolFixture.mariaDb(), driver);
    run("insert into %s values (1)");
    assertThatThrownBy(() -> run("insert into %s values (0)")).hasMessageContaining("Duplicate");
    run("insert into %s values (2)");
    resource().commit(xid, true);
    assertThat(stored()).isEqualTo("3");
  }

  @Test
  void anAbortedTransactionThatHadWrittenNothingCommits() throws Exception {
    begin(PoolFixture.postgres(), "");
    assertThatThrownBy(() -> run("insert into %s values (0)")).hasMessageContaining("duplicate");
    resource().commit(xid, true);
    server.leave();
    assertThat(PoolFixture.query(connection, "select count(*) from " + table)).isEqualTo("1");
  }

  @Test
  void aStatementThatCommitsByItselfIsRefusedOnlyAfterAWrite() throws Exception {
    begin(PoolFixture.mariaDb(), "mariadb");
    run(
        "select * from %s",
        "update %s set a = 9 where a < 0",
        "create table first_%s (a int)",
        "analyze table %s",
        "insert into %s values (1)");
    for (String sql :
        List.of(
            "create table next_%s (a int)",
            "truncate %s",
            "analyze table %s",
            "check table %s",
            "flush tables",
            "lock tables %s write",
            "execute immediate 'commit'")) {
      assertThatThrownBy(() -> run(sql), sql).hasMessageContaining("commits on this statement");
    }
    run("create temporary table scratch (a int)", "execute immediate 'select 1'");
    resource().rollback(xid);
    assertThat(stored()).isEqualTo("0");
  }

  @Test
  void ddlAfterAWriteIsRefusedOnH2Too() throws Exception {
    begin(PoolFixture.h2(), "");
    run("create table first_%s (a int)", "select rownum()", "create table second_%s (a int)");
    assertThatThrownBy(() -> run("insert into %s values (1); create table next_%s (a int)"))
        .hasMessageContaining("commits on this statement");
    run("insert into %s values (1)");
    assertThatThrownBy(() -> run("drop table first_%s"))
        .hasMessageContaining("commits on this statement");
    resource().rollback(xid);
    assertThat(stored()).isEqualTo("0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      commit                              | rollback | mixed       | 1
      create table made_%s (a int)        | rollback | mixed       | 1
      start transaction; rollback         | commit   | mixed       | 1
      commit; insert into %s values (4)   | commit   | done        | 7
      rollback                            | commit   | rolled back | 0
      if false then commit; end if        | rollback | done        | 0
      """)
  void aProcedureThatEndsTheTransactionIsReportedTruly(
      String body, String end, String outcome, String sum) throws Exception {
    begin(PoolFixture.mariaDb(), "mariadb");
    database.execute(("create procedure p%s() begin " + body + "; end").replace("%s", table));
    run("insert into %s values (1)", "call p%s()", "insert into %s values (2)");
    Throwable failure =
        catchThrowable(
            () -> {
              if (end.equals("commit")) {
                resource().commit(xid, true);
              } else {
                resource().rollback(xid);
              }
            });
    assertThat(
            failure == null
                ? "done"
                : Map.of(XAException.XA_HEURMIX, "mixed", XAException.XA_RBROLLBACK, "rolled back")
                    .get(codeOf(failure)))
        .isEqualTo(outcome);
    if (outcome.equals("mixed")) {
      resource().forget(xid);
    }
    assertThat(stored()).isEqualTo(sum);
  }

  @Test
  void aCommitThatTheDatabaseRefusesIsARollback() throws Exception {
    begin(PoolFixture.postgres(), "");
    run(
        "alter table %s add b int default 1 unique deferrable initially deferred",
        "insert into %s values (1)");
    assertThat(codeOf(catchThrowable(() -> resource().commit(xid, true))))
        .isEqualTo(XAException.XA_RBROLLBACK);
  }

  /**
   * PostgreSQL's driver, but a commit is stored and then ends the session with an error that no
   * list has.
   */
  public static final class DyingDriver extends org.postgresql.Driver {
    @Override
    public Connection connect(String url, Properties info) throws SQLException {
      Connection real = super.connect(url, info);
      return (Connection)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Connection.class},
              (proxy, method, arguments) -> {
                Object result;
                try {
                  result = method.invoke(real, arguments);
                } catch (InvocationTargetException e) {
                  throw e.getCause();
                }
                if (method.getName().equals("commit")) {
                  String backend = PoolFixture.query(real, "select pg_backend_pid()");
                  PoolFixture.postgres()
                      .execute("select pg_terminate_backend(" + backend + ", 10000)");
                  throw new SQLException("The session is in the kill state", "S0001", 596);
                }
                return result;
              });
    }
  }

  @Test
  void aCommitThatFailsOnADeadConnectionHasAnUnknownOutcome() throws Exception {
    database = PoolFixture.postgres();
    database.execute("create table " + table + " (a int)");
    beginAt(database.url(), DyingDriver.class.getName());
    run("insert into %s values (1)");
    assertThat(codeOf(catchThrowable(() -> resource().commit(xid, true))))
        .isEqualTo(XAException.XAER_RMFAIL);
    assertThat(stored()).isEqualTo("1");
  }
}
