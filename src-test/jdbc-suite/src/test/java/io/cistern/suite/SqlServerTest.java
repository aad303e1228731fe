package io.cistern.suite;

import static io.cistern.suite.PoolFixture.execute;
import static io.cistern.suite.PoolFixture.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.sqlserver.jdbc.ISQLServerConnection;
import com.microsoft.sqlserver.jdbc.SQLServerConnection;
import com.microsoft.sqlserver.jdbc.SQLServerXADataSource;
import io.cistern.test.TdsSession;
import io.cistern.test.TdsStub;
import io.cistern.test.TdsStub.Request;
import java.io.IOException;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Microsoft's real driver, against a stub of SQL Server's protocol. */
class SqlServerTest extends VendorFixture {
  private static final String INSERT = "insert into t values (1)";

  private final TdsStub stub = TdsStub.start();

  @AfterEach
  void stopStub() throws IOException {
    stub.close();
  }

  @Override
  List<String> address() {
    return List.of("url=" + stub.url(), "password=" + TdsStub.PASSWORD);
  }

  /** Returns what a borrower's work, its close and the next borrower's query send. */
  private List<Request> requestsOf(PoolFixture.Work work) throws Exception {
    query(pool, "select 1");
    stub.takeRequests();
    borrow(work);
    query(pool, "select 'next'");
    return stub.takeRequests();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      true  | SET NOCOUNT ON
      true  | update t set a=1 SET ROWCOUNT 1
      true  | select [it's] from t set dateformat dmy
      true  | exec sp_executesql N'select 1'
      true  | exec sp_set_session_context 'tenant', 42
      false | DECLARE @a int
      false | IF EXISTS (select 1 from t) select 1
      false | select a from t OPTION (USE HINT ('DISABLE_OPTIMIZER_ROWGOAL'))
      false | insert into t values (1)
      """)
  void theResetRidesOnTheNextBorrowersFirstRequest(boolean reset, String sql) throws Exception {
    start();
    for (int round = 0; round < 3; round++) {
      borrow(connection -> execute(connection, sql));
    }
    assertThat(requestsOf(connection -> execute(connection, sql)))
        .containsExactly(new Request(sql, false), new Request("select 'next'", reset));
    assertThat(stub.logins()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "set transaction isolation level serializable",
        "exec sp_getapplock 'a', 'Exclusive', 'Session'",
        "select 1 into ##shared"
      })
  void locksAndTheIsolationLevelAreGoneWhenCloseReturns(String sql) throws Exception {
    start();
    borrow(connection -> execute(connection, sql));
    assertThat(stub.takeRequests())
        .last()
        .isEqualTo(new Request("set transaction isolation level  read committed", true));
    assertThat(stub.logins()).isEqualTo(1);
  }

  @Test
  void aResetKeepsWhatThePoolAndTheUrlHaveSet() throws Exception {
    start(
        "url=" + stub.url() + ";lockTimeout=250",
        "connectionInitSqls=set xact_abort on",
        "defaultTransactionIsolation=SERIALIZABLE",
        "defaultAutoCommit=false");
    List<String> afterReset =
        requestsOf(connection -> execute(connection, "set nocount on")).stream()
            .dropWhile(request -> !request.reset())
            .map(Request::sql)
            .toList();
    assertThat(afterReset)
        .contains("set lock_timeout 250", "set xact_abort on", "set implicit_transactions on");
    assertThat(afterReset)
        .filteredOn(sql -> sql.contains("isolation"))
        .last()
        .asString()
        .endsWith("serializable");
  }

  @Test
  void anIsolationLevelThatJdbcSetDoesNotOutliveAFreeReset() throws Exception {
    start();
    List<Request> requests =
        requestsOf(
            connection -> {
              connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
              execute(connection, "set nocount on");
            });
    assertThat(requests.stream().map(Request::sql).filter(sql -> sql.contains("isolation")))
        .last()
        .asString()
        .endsWith("read committed");
  }

  @Test
  void aTransactionCostsItsStatementsAndItsCommit() throws Exception {
    start();
    PoolFixture.Work transaction =
        connection -> {
          connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
          connection.setAutoCommit(false);
          execute(connection, INSERT);
          connection.commit();
          connection.setAutoCommit(true);
          connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        };
    borrow(transaction);
    stub.takeRequests();
    borrow(transaction);
    assertThat(stub.takeRequests())
        .extracting(Request::sql)
        .containsExactly(INSERT, "IF @@TRANCOUNT > 0 COMMIT TRAN");

    borrow(connection -> execute(connection, INSERT));
    assertThat(stub.takeRequests()).anyMatch(request -> request.sql().endsWith("read committed"));
    assertThat(stub.stored()).as("the next borrower is in autocommit mode").hasSize(3);
  }

  @Test
  void aSessionThatActsAsAnotherUserIsReplaced() throws Exception {
    start();
    requestsOf(connection -> execute(connection, "select 1 EXECUTE AS USER = 'other'"));
    assertThat(stub.logins()).isEqualTo(2);
  }

  @Test
  void aChangeOfUserThatThePoolCannotSeeFailsNoLaterBorrower() throws Exception {
    start();
    borrow(
        connection -> {
          execute(connection.unwrap(SQLServerConnection.class), "EXECUTE AS USER = 'other'");
          stub.on("set transaction isolation", session -> session.fail(18059, 20));
        });
    assertThat(query(pool, "select 1")).isEqualTo("1");
    assertThat(stub.logins()).isEqualTo(2);
  }

  @Test
  void aWriteThatReachesATriggerCausesAReset() throws Exception {
    stub.on("SELECT 'write' AS kind", session -> session.row("write", "audited", null));
    start();
    assertThat(requestsOf(connection -> execute(connection, "update a set n = 1 from [Audited] a")))
        .last()
        .matches(Request::reset);
  }

  @Test
  void anotherBorrowersIdentityIsClearedBeforeItIsRead() throws Exception {
    start();
    borrow(connection -> execute(connection, INSERT));
    assertThat(requestsOf(connection -> query(connection, "select @@identity")).get(0).sql())
        .contains("INSERT @cistern");
  }

  @Test
  void unwrappingKeepsTheConnectionAndRestoresTheDriversOptions() throws Exception {
    start();
    for (int round = 0; round < 3; round++) {
      borrow(
          connection -> {
            SQLServerConnection driver = connection.unwrap(SQLServerConnection.class);
            assertThat(driver.getSendTimeAsDatetime()).isTrue();
            assertThat(driver.getServerMessageHandler()).isNull();
            driver.setSendTimeAsDatetime(false);
            driver.setServerMessageHandler(message -> message);
          });
    }
    assertThat(stub.logins()).isEqualTo(1);
  }

  @Test
  void cachedStatementsWorkAcrossBorrowsAndResets() throws Exception {
    start("poolPreparedStatements=true");
    for (int round = 0; round < 12; round++) {
      try (Connection connection = pool.getConnection();
          PreparedStatement insert = connection.prepareStatement(INSERT)) {
        assertThat(insert.executeUpdate()).isEqualTo(1);
        if (round % 4 == 3) {
          execute(connection, "set nocount on");
        }
      }
    }
    assertThat(stub.stored()).hasSize(12);
    assertThat(mbean.getStatementCacheHits()).isEqualTo(9);
    assertThat(stub.logins()).isEqualTo(1);
  }

  @Test
  void anXaConnectionIsResetTooAndHasAControlConnection() throws Exception {
    DataSource source = deploy("dataSourceClassName=" + SQLServerXADataSource.class.getName());
    try (Connection connection = source.getConnection()) {
      execute(connection, "set nocount on");
    }
    try (Connection connection = source.getConnection()) {
      query(connection, "select 1");
      assertThat(stub.takeRequests()).last().isEqualTo(new Request("select 1", true));
      connection.unwrap(ISQLServerConnection.class);
    }
    assertThat(query(source, "select 1")).isEqualTo("1");
    assertThat(stub.logins()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTransactionThatAProcedureLeftOpenIsRolledBackAtClose(boolean timesOut) throws Exception {
    stub.on(
        "slow_proc",
        session -> {
          session.begin();
          if (timesOut) {
            session.awaitCancel();
          }
        });
    start();
    try (Connection connection = pool.getConnection();
        CallableStatement call = connection.prepareCall("{call slow_proc}")) {
      if (timesOut) {
        call.setQueryTimeout(1);
        assertThatThrownBy(call::execute).isInstanceOf(SQLTimeoutException.class);
      } else {
        call.execute();
      }
    }
    assertThat(stub.takeRequests()).anyMatch(request -> request.sql().contains("ROLLBACK"));
    borrow(connection -> execute(connection, INSERT));
    assertThat(stub.stored()).containsExactly(INSERT);
    assertThat(stub.logins()).isEqualTo(1);
  }

  private void failWith(int number, boolean undoesTransaction) {
    stub.on(
        "failing",
        session -> {
          session.fail(number, 16);
          if (undoesTransaction) {
            session.rollBack();
          }
        });
  }

  private static void writeAroundAFailure(Connection connection) throws SQLException {
    execute(connection, INSERT);
    assertThatThrownBy(() -> execute(connection, "insert into failing values ('x')"))
        .isInstanceOf(SQLException.class);
    execute(connection, INSERT);
  }

  @ParameterizedTest
  @CsvSource({"245, true", "2627, true", "2627, false"})
  void theServerSaysWhetherACaughtErrorHasUndoneAJtaTransaction(int number, boolean undone)
      throws Exception {
    failWith(number, undone);
    writeAroundAFailure(beginJta());
    assertThat(commitJta()).isEqualTo(undone ? XAException.XA_RBROLLBACK : 0);
    assertThat(stub.stored()).hasSize(undone ? 0 : 2);
  }

  @Test
  void aLocalCommitOfHalfTheWorkFailsToo() throws Exception {
    failWith(245, true);
    start();
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          writeAroundAFailure(connection);
          assertThatThrownBy(connection::commit)
              .isInstanceOf(SQLTransactionRollbackException.class);
        });
    assertThat(stub.stored()).isEmpty();
  }

  @Test
  void aProcedureThatRollsBackInSilenceFailsTheCommit() throws Exception {
    stub.on("quiet_proc", TdsSession::rollBack);
    execute(beginJta(), INSERT, "exec quiet_proc", INSERT);
    assertThat(commitJta()).isEqualTo(XAException.XA_RBROLLBACK);
    assertThat(stub.stored()).isEmpty();
  }

  @Test
  void aProcedureThatCommitsMakesARollbackMixed() throws Exception {
    stub.on("eager_proc", TdsSession::commit);
    execute(beginJta(), INSERT, "exec eager_proc");
    assertThat(rollBackJta()).isEqualTo(XAException.XA_HEURMIX);
  }

  @Test
  void sqlThatWouldEndAJtaTransactionIsRefusedWithoutASemicolon() throws Exception {
    Connection connection = beginJta();
    for (String sql : List.of("update t set a = 1 COMMIT", "update t set a = 1 BEGIN TRAN")) {
      assertThatThrownBy(() -> execute(connection, sql)).hasMessageContaining("JTA");
    }
    assertThat(stub.takeRequests()).noneMatch(request -> request.sql().startsWith("update"));
  }

  @ParameterizedTest
  @CsvSource({"596, 21, true", "596, 16, true", "40197, 17, true", "41305, 16, false"})
  void aCommitThatFailsOnADyingSessionHasAnUnknownOutcome(int number, int severity, boolean unknown)
      throws Exception {
    execute(beginJta(), INSERT);
    stub.on("COMMIT TRAN", session -> session.fail(number, severity));
    assertThat(commitJta())
        .isEqualTo(unknown ? XAException.XAER_RMFAIL : XAException.XA_RBROLLBACK);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ";xopenStates=true"})
  void aWrongPasswordCostsOneLogin(String option) {
    start("url=" + stub.url() + option, "password=mistyped");
    assertThatThrownBy(pool::getConnection)
        .isInstanceOf(SQLNonTransientConnectionException.class)
        .hasMessageContaining("18456");
    assertThat(stub.logins()).isEqualTo(1);
  }

  @Test
  void aFullServerIsWaitedFor() throws Exception {
    stub.onLogin(
        session -> {
          session.fail(17809, 20);
          stub.onLogin(null);
        });
    start();
    assertThat(query(pool, "select 1")).isEqualTo("1");
  }

  @ParameterizedTest
  @CsvSource({"READ_WRITE, 2", "READ_ONLY, 1"})
  void connectionsAreReplacedOnlyIfTheDatabaseHasTurnedReadOnly(String atLogin, int logins)
      throws Exception {
    stub.on("Updateability", session -> session.row(atLogin));
    failWith(3906, false);
    start();
    assertThatThrownBy(() -> borrow(connection -> execute(connection, "delete from failing")))
        .hasMessageContaining("3906");
    query(pool, "select 1");
    assertThat(stub.logins()).isEqualTo(logins);
  }
}
