package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Relay;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PostgresOutageTest extends OutageContract {
  PostgresOutageTest() {
    super(postgres());
  }

  @Override
  void createUser(String name, String password) {
    database.execute("create user " + name + " password '" + password + "'");
  }

  @Override
  void changePassword(String name, String password) {
    database.execute("alter user " + name + " password '" + password + "'");
  }

  @Test
  void aDemotedPrimarysConnectionsAreReplaced() throws Exception {
    assertDemotionReplacesTheConnections(
        "alter system set default_transaction_read_only = on; select pg_reload_conf()",
        "alter system reset default_transaction_read_only; select pg_reload_conf()");
  }

  @Override
  String readOnlyQuery() {
    return "show transaction_read_only";
  }

  @Test
  void aServerThatWasAlwaysReadOnlyCostsNoConnection() throws Exception {
    assertAServerThatWasAlwaysReadOnlyCostsNoConnection(
        "alter system set default_transaction_read_only = on; select pg_reload_conf()",
        "alter system reset default_transaction_read_only; select pg_reload_conf()");
  }

  @Test
  void aTimeLimitThatIsChangedLiveReachesTheDriver() throws Exception {
    start("validationQueryTimeout=100");
    Connection connection = pool.getConnection();
    connection.setAutoCommit(false);
    query(connection, "select 1");
    pool.setValidationQueryTimeout(1);
    relay.existing(Relay.Fault.SWALLOW, Relay.Direction.BOTH);
    connection.close();
    assertThat(log).anyMatch(line -> line.contains("SocketTimeoutException"));
  }

  @Test
  void aWriteInATransactionThatAskedToBeReadOnlyIsNoDemotion() throws Exception {
    String table = newTable();
    start();
    for (Work ask :
        List.<Work>of(
            connection -> connection.setReadOnly(true),
            connection -> execute(connection, "set transaction read only"))) {
      borrow(
          connection -> {
            connection.setAutoCommit(false);
            ask.run(connection);
            assertThatThrownBy(() -> execute(connection, "insert into " + table + " values (1)"))
                .hasMessageContaining("read-only");
          });
    }
    assertThat(mbean.getDestroyedCount()).isZero();
  }

  @Test
  void aFullServerOnlyMakesBorrowersWait() throws Exception {
    database.execute("create user limited password 'pw' connection limit 2");
    assertAFullServerOnlyMakesBorrowersWait();
  }

  @Test
  void aTerminatedSessionIsNeverLentAgain() throws Exception {
    start("maxTotal=1");
    assertThatThrownBy(() -> query("select pg_terminate_backend(pg_backend_pid())"))
        .isInstanceOf(SQLException.class);
    assertThat(query("select 1")).isEqualTo("1");
    assertThat(mbean.getDestroyedByReason()).containsEntry("BROKEN", 1L);
  }

  @Test
  void theUsersOwnListOfStatesIsHonoured() throws Exception {
    start(
        "disconnectionSqlCodes=22012, 22003",
        "validationQuery=select 1",
        "testOnBorrow=true",
        "defaultAutoCommit=false");
    assertThatThrownBy(() -> query("select 1/0")).isInstanceOf(SQLException.class);
    warm(1);
    borrow(connection -> connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE));
    assertThat(mbean.getDestroyedByReason()).containsEntry("BROKEN", 1L);
  }

  @Test
  void closingWithOpenWorkOnASilentNetworkEnds() throws Exception {
    start("validationQueryTimeout=1");
    Connection connection = pool.getConnection();
    connection.setAutoCommit(false);
    query(connection, "select 1");
    relay.existing(Relay.Fault.SWALLOW, Relay.Direction.BOTH);
    connection.close();
    eventually(() -> assertThat(mbean.getNumTotal()).isZero());
  }

  @Test
  void sixteenThreadsThatShareTwoConnectionsAllGetTheirTurn() throws Exception {
    start("maxTotal=2");
    warm(2);
    AtomicInteger served = new AtomicInteger();
    Callable<Integer> mostOvertaken =
        () -> {
          int most = 0;
          while (served.get() < 1500) {
            int before = served.get();
            try (Connection connection = pool.getConnection()) {
              most = Math.max(most, served.getAndIncrement() - before);
              query(connection, "select pg_sleep(0.001)");
            }
          }
          return most;
        };
    for (Future<Integer> thread : threads.invokeAll(Collections.nCopies(16, mostOvertaken))) {
      // Counted in turns, which a busy machine does not stretch: 100 ms is 200 turns at most.
      assertThat(thread.get()).isLessThan(200);
    }
  }
}
