package io.cistern.suite;

import static io.cistern.suite.PoolFixture.execute;
import static io.cistern.suite.PoolFixture.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import javax.transaction.xa.XAException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the pool sends to a stand-in for Db2, and makes of the errors that IBM documents. */
class Db2Test extends VendorFixture {
  private final StandInDriver.Script db2 = StandInDriver.newScript();
  private volatile String path;

  Db2Test() {
    db2.on("connect", sql -> setPath("SYSIBM"));
    db2.on("SET CURRENT PATH", this::setPath);
    db2.on("SELECT 'SCHEMA'", sql -> List.of(List.of("PATH", path)));
  }

  private List<List<String>> setPath(String to) {
    path = to;
    return List.of();
  }

  @Override
  List<String> address() {
    return List.of(
        "url=jdbc:db2://stand-in/db", "driverClassName=" + StandInDriver.class.getName());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theConnectionIsKeptOnlyIfTheDriversResetProvesItself(boolean resets) throws Exception {
    db2.on("resetDB2Connection", sql -> setPath(resets ? "SYSIBM" : path));
    start();
    for (int round = 0; round < 3; round++) {
      borrow(connection -> execute(connection, "set tenant = 42"));
    }
    assertThat(db2.logins).hasValue(resets ? 1 : 3);
    assertThat(db2.sent).filteredOn("resetDB2Connection"::equals).hasSize(3);
  }

  /** The same driver serves Informix, which has no dialect. */
  @ParameterizedTest
  @ValueSource(strings = {"db2", "ids"})
  void aWriteInAutocommitModeIsNotRolledBack(String subprotocol) throws Exception {
    start("url=jdbc:" + subprotocol + "://stand-in/db");
    for (int round = 0; round < 3; round++) {
      borrow(
          connection -> {
            execute(connection, "insert into t values (1)");
            assertThat(connection.getAutoCommit()).isTrue();
          });
    }
    assertThat(db2.sent).doesNotContain("rollback");
    assertThat(db2.logins).hasValue(1);
  }

  @Test
  void aBorrowerReadsOnlyItsOwnIdentity() throws Exception {
    start();
    String read = "values identity_val_local()";
    for (int round = 0; round < 2; round++) {
      borrow(connection -> execute(connection, "insert into t values (1)", read));
    }
    assertThatThrownBy(() -> query(pool, read)).hasMessageContaining("earlier borrower");
  }

  @Test
  void jpasLockClauseCostsNothing() throws Exception {
    start();
    query(pool, "select a from t for read only with rs use and keep update locks");
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "-4470, , 1",
    "-4470, 08003, 2",
    "-1224, 55032, 2",
    "-4498, 08506, 2",
    "-30020, 58009, 2",
    "-803, 23505, 1"
  })
  void onlyADeadConnectionIsDropped(int code, String state, int logins) throws Exception {
    db2.fail("delete", new SQLException("failed", state, code));
    start();
    assertThatThrownBy(() -> borrow(connection -> execute(connection, "delete from t")))
        .hasMessage("failed");
    query(pool, "values 1");
    assertThat(db2.logins).hasValue(logins);
  }

  @ParameterizedTest
  @CsvSource({"-952, true", "-977, true", "-984, true", "-964, false"})
  void aCommitThatMayHaveBeenStoredIsNeverReportedAsRolledBack(int code, boolean unknown)
      throws Exception {
    execute(beginJta(), "insert into t values (1)");
    db2.fail("commit", new SQLException("failed", null, code));
    assertThat(commitJta())
        .isEqualTo(unknown ? XAException.XAER_RMFAIL : XAException.XA_RBROLLBACK);
  }

  @ParameterizedTest
  @CsvSource({"-4214, 28000", "-30060, 08004", "-30082, 08001", "-4499, 08004"})
  void aRefusedLoginIsTriedOnce(int code, String state) {
    db2.fail("connect", new SQLException("refused", state, code));
    start();
    assertThatThrownBy(pool::getConnection).isInstanceOf(SQLNonTransientConnectionException.class);
    assertThat(db2.logins).hasValue(1);
  }

  @ParameterizedTest
  @CsvSource({"-911, 40001, true", "-1476, 40506, true", "-4497, , true", "-913, 57033, false"})
  void aCaughtErrorFailsTheCommitOnlyIfItUndidTheTransaction(int code, String state, boolean undone)
      throws Exception {
    db2.fail("update", new SQLException("failed", state, code));
    Connection connection = beginJta();
    execute(connection, "insert into t values (1)");
    assertThatThrownBy(() -> execute(connection, "update t set a = 2")).hasMessage("failed");
    assertThat(commitJta()).isEqualTo(undone ? XAException.XA_RBROLLBACK : 0);
  }
}
