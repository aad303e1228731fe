package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.jdbc.JdbcConnection;
import io.cistern.test.Relay;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What MariaDB's and MySQL's drivers set up or remember, and their own resets get wrong. */
class MySqlResetTest extends PoolFixture {
  MySqlResetTest() {
    super(mariaDb());
  }

  @AfterEach
  void restoreTheServersMode() {
    database.execute("set global sql_mode = default, global init_connect = ''");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      mariadb | connectTimeout=9000                                           | @@tx_isolation | READ-COMMITTED      | 1
      mariadb | initSql=set @app = 'orders'                                   | @app           | orders              | 3
      mysql   | connectTimeout=9000                                           | @@sql_mode     | STRICT_TRANS_TABLES | 1
      mysql   | connectionTimeZone=%2B03:00&forceConnectionTimeZoneToSession=true | @@time_zone | +03:00             | 1
      mysql   | useLocalSessionState=true                                     | @@tx_isolation | READ-COMMITTED      | 3
      mysql   | alwaysSendSetIsolation=false                                  | @@tx_isolation | READ-COMMITTED      | 3
      mysql   | useServerPrepStmts=true&cachePrepStmts=true                   | 1 + 1          | 2                   | 3
      """)
  void aSessionIsTheSameAfterEachReset(
      String driver, String options, String expression, String expected, int connections)
      throws Exception {
    database.execute("set global sql_mode = ''");
    start(
        "maxTotal=1",
        "defaultTransactionIsolation=READ_COMMITTED",
        "url=" + url().replace("mariadb", driver) + "?" + options);
    assertThat(query("select " + expression)).isEqualTo(expected);
    for (int reset = 0; reset < 2; reset++) {
      borrow(connection -> execute(connection, "set @x = 1"));
      assertThat(query("select " + expression)).isEqualTo(expected);
    }
    assertThat(mbean.getCreatedCount()).isEqualTo(connections);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void anIsolationSetBySqlIsForgottenByTheDriverToo(String driver) throws Exception {
    start("maxTotal=1", "url=" + url().replace("mariadb", driver));
    borrow(
        connection -> execute(connection, "set session transaction isolation level serializable"));
    borrow(
        connection -> {
          assertThat(connection.getTransactionIsolation())
              .isEqualTo(Connection.TRANSACTION_REPEATABLE_READ);
          connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
          assertThat(query(connection, "select @@tx_isolation")).isEqualTo("SERIALIZABLE");
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      mysql   | set div_precision_increment = 8 | 1 / 3 | 0.33333333 | 1
      mariadb | set div_precision_increment = 8 | 1 / 3 | 0.33333333 | 1
      mysql   | set @app = 7                    | @app  | 7          | 2
      """)
  void whatTheServersInitConnectSetSurvivesAReset(
      String driver, String init, String expression, String expected, int connections)
      throws Exception {
    database.execute(
        "create user if not exists plain identified by 'pw'",
        "grant all on cistern.* to plain",
        "set global init_connect = '" + init + "'");
    start("maxTotal=1", "username=plain", "password=pw", "url=" + url().replace("mariadb", driver));
    borrow(connection -> execute(connection, "set @x = 1"));
    assertThat(query("select " + expression)).isEqualTo(expected);
    assertThat(mbean.getCreatedCount()).isEqualTo(connections);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void aReplicasSessionIsHandedOverCleanAndWithoutThePoolsTimeLimits(String driver)
      throws Exception {
    start(
        "maxTotal=1",
        "url=jdbc:%s:replication://127.0.0.1:%d,127.0.0.1:%d/cistern"
            .formatted(driver, relay.port(), database.port()));
    for (int round = 0; round < 3; round++) {
      boolean leavesState = round == 1;
      borrow(
          connection -> {
            assertThat(connection.getNetworkTimeout()).isZero();
            connection.setReadOnly(true);
            assertThat(connection.getNetworkTimeout()).isZero();
            assertThat(query(connection, "select @t")).isNull();
            execute(connection, leavesState ? "set @t = 'acme'" : "select 1");
          });
    }
  }

  @Test
  void aTemporaryTableOfInitConnectIsEmptyForEachBorrower() throws Exception {
    database.execute(
        "create user if not exists plain identified by 'pw'",
        "grant all on cistern.* to plain",
        "set global init_connect = 'create temporary table scratch (a int)'");
    start("maxTotal=1", "username=plain", "password=pw");
    borrow(connection -> execute(connection, "insert into scratch values (1)"));
    assertThat(query("select count(*) from scratch")).isEqualTo("0");
  }

  @Test
  void theOptionsOfMySqlsDriverDoNotPassThroughUnwrap() throws Exception {
    start("maxTotal=1", "url=" + url().replace("mariadb", "mysql"));
    borrow(connection -> connection.unwrap(JdbcConnection.class));
    borrow(
        connection ->
            connection
                .unwrap(JdbcConnection.class)
                .getPropertySet()
                .getIntegerProperty("defaultFetchSize")
                .setValue(7));
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
    borrow(connection -> assertThat(connection.createStatement().getFetchSize()).isZero());
  }

  @Test
  void theTimeLimitHoldsToTheEndOfAReset() throws Exception {
    start(
        "maxTotal=1",
        "validationQueryTimeout=2",
        "connectionInitSqls=do get_lock('gate', 100); do release_lock('gate')");
    Connection connection = pool.getConnection();
    execute(connection, "set @x = 1");
    try (Connection blocker = database.connect()) {
      assertThat(query(blocker, "select get_lock('gate', 0)")).isEqualTo("1");
      Future<?> closing =
          threads.submit(
              () -> {
                connection.close();
                return null;
              });
      String waiting =
          "select count(*) from information_schema.processlist where state = 'User lock'";
      eventually(
          () -> assertThat(closing.isDone() || query(blocker, waiting).equals("1")).isTrue());
      relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);
      relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
      assertThat(closing).succeedsWithin(Duration.ofSeconds(20));
    }
  }

  @Test
  void neitherUnwrapNorClientInfoCostsTheConnection() throws Exception {
    start("maxTotal=1");
    borrow(connection -> connection.unwrap(org.mariadb.jdbc.Connection.class));
    borrow(connection -> connection.setClientInfo("ApplicationName", "orders"));
    borrow(connection -> assertThat(connection.getClientInfo()).isEmpty());
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }
}
