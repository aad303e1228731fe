package io.cistern.suite;

import static io.cistern.suite.PoolFixture.execute;
import static io.cistern.suite.PoolFixture.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Dialects;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import oracle.jdbc.OracleConnection;
import oracle.jdbc.driver.SQLStateMapping;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the pool sends to a stand-in for Oracle, and makes of the errors of Oracle's real driver.
 */
class OracleTest extends VendorFixture {
  private static final Map<String, String> AT_LOGIN =
      Map.of(
          "PARAMETER NLS_LANGUAGE", "AMERICAN",
          "PARAMETER NLS_TERRITORY", "AMERICA",
          "PARAMETER NLS_DATE_FORMAT", "DD-MON-RR",
          "SCHEMA", "APP",
          "MODULE", "it's Java",
          "ROLE \"READER\"", "enabled");

  private final StandInDriver.Script oracle = StandInDriver.newScript();
  private final Map<String, String> state = new ConcurrentHashMap<>();

  OracleTest() {
    oracle.on("connect", sql -> restore());
    oracle.on(
        "SELECT 'PARAMETER '",
        sql ->
            state.entrySet().stream()
                .filter(
                    entry -> !entry.getKey().startsWith("ROWS ") || sql.contains(entry.getKey()))
                .map(entry -> List.of(entry.getKey(), entry.getValue()))
                .toList());
    oracle.on(
        "WITH owners",
        sql ->
            List.of(
                Arrays.asList("routine  ", "ENTER", null),
                List.of("temporary", "SCRATCH", "\"APP\".\"SCRATCH\"")));
  }

  @Override
  List<String> address() {
    return List.of(
        "url=jdbc:oracle:thin:@stand-in", "driverClassName=" + StandInDriver.class.getName());
  }

  private List<List<String>> restore() {
    state.clear();
    state.putAll(AT_LOGIN);
    return List.of();
  }

  /** The exception that Oracle's driver makes of an ORA number, by its own map. */
  @SuppressWarnings("deprecation")
  static SQLException ora(int code) {
    return Arrays.stream(SQLStateMapping.getMappings())
        .filter(mapping -> mapping.isIncluded(code))
        .findFirst()
        .map(mapping -> mapping.newSQLException("ORA-" + code, code))
        .orElse(new SQLException("ORA-" + code, "99999", code));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      BEGIN enter(?); END;                 | IDENTIFIER                | BEGIN DBMS_SESSION.SET_IDENTIFIER(''); END;
      {call enter}                         | MODULE                    | BEGIN DBMS_APPLICATION_INFO.SET_MODULE('it''s Java', ''); END;
      select enter(42) from dual           | CONTEXT CLIENTCONTEXT.A   | BEGIN DBMS_SESSION.CLEAR_ALL_CONTEXT('CLIENTCONTEXT'); END;
      alter session set current_schema = b | SCHEMA                    | ALTER SESSION SET CURRENT_SCHEMA = "APP"
      alter session set nls_territory = b  | PARAMETER NLS_TERRITORY   | ALTER SESSION SET NLS_DATE_FORMAT = 'DD-MON-RR'
      set role all                         | ROLE "WRITER"             | SET ROLE "READER"
      insert into scratch values (1)       | ROWS "APP"."SCRATCH"      | DELETE FROM "APP"."SCRATCH"
      create private temporary table ora$ptt_a (a int) | PRIVATE "ORA$PTT_A" | DROP TABLE "ORA$PTT_A"
      """)
  void stateIsSetBackAndTheConnectionIsKept(String sql, String changed, String undoing)
      throws Exception {
    oracle.on(undoing, unused -> restore());
    start();
    borrow(
        connection -> {
          execute(connection, sql);
          state.put(changed, "other");
        });
    assertThat(oracle.sent).contains(undoing).anyMatch(sent -> sent.contains("REINITIALIZE"));
    query(pool, "select 1 from dual");
    assertThat(oracle.logins).hasValue(1);
  }

  @Test
  void anApplicationContextThatStaysCostsTheConnection() throws Exception {
    start();
    borrow(
        connection -> {
          execute(connection, "BEGIN enter(42); END;");
          state.put("CONTEXT TENANCY.ID", "42");
        });
    query(pool, "select 1 from dual");
    assertThat(oracle.logins).hasValue(2);
  }

  @Test
  void explainNamesTheCallWhoseContextCostsEachConnection() throws Exception {
    start();
    for (int round = 0; round < 20; round++) {
      borrow(
          connection -> {
            execute(connection, "BEGIN enter(42); END;");
            state.put("CONTEXT TENANCY.ID", "42");
          });
    }
    assertThat(mbean.explain()).contains("BEGIN enter(?); END;", "CONTEXT TENANCY.ID");
  }

  @Test
  void aContextThatThePoolsOwnSqlSetsCostsNoConnection() throws Exception {
    oracle.on(
        "BEGIN enter(1)",
        sql -> {
          state.put("CONTEXT TENANCY.ID", "1");
          return List.of();
        });
    start("connectionInitSqls=BEGIN enter(1); END;");
    borrow(connection -> execute(connection, "set role all"));
    query(pool, "select 1 from dual");
    assertThat(oracle.logins).hasValue(1);
  }

  @Test
  void aBorrowerReadsOnlyItsOwnSequenceValueEvenAfterAReset() throws Exception {
    start();
    for (int round = 0; round < 2; round++) {
      borrow(
          connection ->
              execute(
                  connection,
                  "select s.nextval from dual",
                  "select s.currval from dual",
                  "set role all"));
    }
    assertThatThrownBy(() -> query(pool, "select s.currval from dual"))
        .hasMessageContaining("earlier borrower");
    assertThat(oracle.logins).hasValue(1);
  }

  @Test
  void aServerThatHidesTheSessionsStateGetsTheFallback() throws Exception {
    oracle.fail("SELECT 'PARAMETER '", ora(942));
    start();
    borrow(connection -> execute(connection, "set role all"));
    query(pool, "select 1 from dual");
    assertThat(oracle.logins).hasValue(2);
  }

  @Test
  void ordinaryWorkCostsNoResetAndALockInAutocommitModeIsReleased() throws Exception {
    start();
    borrow(connection -> execute(connection, "BEGIN update t set a = q'[it's]'; END;"));
    assertThat(oracle.sent).doesNotContain("rollback");
    query(pool, "select a from t for update");
    assertThat(oracle.sent).endsWith("rollback");
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @Test
  void unwrappingKeepsTheConnectionAndRestoresTheDriversOptions() throws Exception {
    start();
    for (int round = 0; round < 3; round++) {
      borrow(
          connection -> {
            OracleConnection driver = connection.unwrap(OracleConnection.class);
            assertThat(driver.getDefaultRowPrefetch()).isZero();
            driver.setDefaultRowPrefetch(7);
          });
    }
    assertThat(oracle.logins).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {1017, 1045, 28000, 28001})
  void aRefusedLoginIsTriedOnce(int code) {
    oracle.fail("connect", ora(code));
    start();
    assertThatThrownBy(pool::getConnection).isInstanceOf(SQLNonTransientConnectionException.class);
    assertThat(oracle.logins).hasValue(1);
  }

  @ParameterizedTest
  @CsvSource({
    "3113, true",
    "3135, true",
    "12571, true",
    "25405, true",
    "25408, true",
    "602, true",
    "3122, true",
    "17089, true",
    "17830, true",
    "2050, true",
    "2054, true",
    "2091, false",
    "8177, false"
  })
  void aCommitThatMayHaveBeenStoredIsNeverReportedAsRolledBack(int code, boolean unknown)
      throws Exception {
    execute(beginJta(), "insert into t values (1)");
    oracle.fail("commit", ora(code));
    assertThat(commitJta())
        .isEqualTo(unknown ? XAException.XAER_RMFAIL : XAException.XA_RBROLLBACK);
  }

  @ParameterizedTest
  @CsvSource({"1, false", "60, false", "8177, false", "2091, true", "2055, true", "63300, true"})
  void aCaughtErrorFailsTheCommitOnlyIfItUndidTheTransaction(int code, boolean undone)
      throws Exception {
    oracle.fail("update", ora(code));
    Connection connection = beginJta();
    execute(connection, "insert into t values (1)");
    assertThatThrownBy(() -> execute(connection, "update t set a = 2")).hasMessage("ORA-" + code);
    assertThat(commitJta()).isEqualTo(undone ? XAException.XA_RBROLLBACK : 0);
  }

  @Test
  void everyBranchOfATransactionHasEndedBeforeOneIsPrepared() throws Exception {
    List<String> calls = new ArrayList<>();
    List<Xid> branches = List.of(xid, xid.sibling(), new RandomXid());
    List<XAResource> resources = new ArrayList<>();
    for (Xid branch : branches) {
      int number = resources.size();
      Object driver =
          StandInDriver.fake(
              XAResource.class,
              new HashMap<>(),
              (self, method, arguments) -> {
                calls.add(method.getName() + number);
                return null;
              });
      resources.add(Dialects.of("jdbc:oracle:", null).resourceOver((XAResource) driver));
      resources.get(number).start(branch, XAResource.TMNOFLAGS);
    }
    calls.clear();
    for (int number = 0; number < 2; number++) {
      resources.get(number).end(branches.get(number), XAResource.TMSUCCESS);
      resources.get(number).prepare(branches.get(number));
    }
    assertThat(calls).containsExactly("end0", "end1", "prepare0", "prepare1");
  }

  @Test
  void aServerThatIsFullStartingOrReadOnlyHasNotRefusedTheLogin() {
    Dialect dialect = Dialects.of("jdbc:oracle:thin:@db", null);
    assertThat(List.of(18, 20, 2391, 12516, 12519))
        .allMatch(code -> dialect.isServerFull(ora(code)));
    assertThat(List.of(20, 22, 1033, 12514, 12541)).noneMatch(code -> dialect.isRefusal(ora(code)));
    assertThat(dialect.isReadOnlyServer(ora(16000))).isTrue();
    assertThat(dialect.isReadOnlyServer(ora(1456))).as("a read-only transaction").isFalse();
  }
}
