package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** Code that was written for the bare pgjdbc sees the same through both kinds of handle. */
class PostgresDriverParityTest extends PoolFixture {
  PostgresDriverParityTest() {
    super(postgres());
  }

  private static Connection unwrapped(Connection connection) throws SQLException {
    return (Connection) connection.unwrap(PGConnection.class);
  }

  private static void fail(Connection connection) {
    assertThatThrownBy(() -> execute(connection, "select 1/0")).hasMessageContaining("by zero");
  }

  private static String stateOfClosedStatement(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    statement.close();
    return catchThrowableOfType(SQLException.class, () -> statement.execute("select 1"))
        .getSQLState();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClosedStatementFailsWithTheDriversState(boolean multiplexing) throws Exception {
    start("multiplexing=" + multiplexing);
    borrow(
        connection ->
            assertThat(stateOfClosedStatement(connection))
                .isEqualTo(stateOfClosedStatement(unwrapped(connection))));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherThreadReadsTheWarningsOfARunningStatement(boolean multiplexing) throws Exception {
    start("multiplexing=" + multiplexing);
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      String slow = "do $$ begin raise notice 'begun'; perform pg_sleep(60); end $$";
      Future<Boolean> running = threads.submit(() -> statement.execute(slow));
      eventually(() -> assertThat((Throwable) statement.getWarnings()).hasMessage("begun"));
      statement.clearWarnings();
      assertThat((Throwable) statement.getWarnings()).isNull();
      statement.cancel();
      assertThatThrownBy(running::get).hasMessageContaining("canceling statement");
    }
  }

  @Test
  void theDriversResultLimitHoldsForTheApplicationAndNotForThePoolsReadingOfStoredCode()
      throws Exception {
    String function = "enter_" + newTable();
    database.execute(
        "create function %s() returns text language sql as $$ select set_config('app.who', '%s', false) $$"
            .formatted(function, "x".repeat(400)));
    start("maxTotal=1", "dataSource.maxResultBuffer=300");
    assertThat(query("select length(" + function + "())")).isEqualTo("400");
    assertThat(query("select current_setting('app.who', true)")).isNullOrEmpty();
    assertThatThrownBy(() -> query("select repeat('x', 400)"))
        .hasMessageContaining("maxResultBuffer");
  }

  @Test
  void afterUnwrapACommitReturnsIfTheFirstStatementHasFailed() throws Exception {
    String table = newTable();
    start();
    borrow(
        connection -> {
          unwrapped(connection);
          connection.setAutoCommit(false);
          fail(connection);
          connection.commit();
          try (Statement batch = connection.createStatement()) {
            batch.addBatch("insert into " + table + " values (1)");
            batch.addBatch("insert into " + table + " values (1/0)");
            assertThatThrownBy(batch::executeBatch).hasMessageContaining("by zero");
          }
          connection.commit();
          execute(connection, "insert into " + table + " values (2)");
          connection.commit();
        });
    assertThat(database.query("select sum(a) from " + table)).isEqualTo("2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @EnabledForJreRange(max = JRE.JAVA_25) // Later JDKs do not let the pool count the traffic.
  void afterUnwrapACommitReturnsIfThePoolHasSeenEveryStatementAndNoWrite(boolean unwrapsFirst)
      throws Exception {
    start();
    borrow(
        connection -> {
          if (unwrapsFirst) {
            unwrapped(connection);
          }
          connection.setAutoCommit(false);
          query(connection, "select 1");
          query(connection, "select 2");
          fail(connection);
          unwrapped(connection);
          connection.commit();
          assertThat(query(connection, "select 3")).isEqualTo("3");
        });
  }

  @Test
  void anUnseenWriteBetweenQueriesIsReportedLostHoweverItWasSent() throws Exception {
    String table = newTable();
    List<Work> writes =
        List.of(
            driver -> execute(driver, "insert into " + table + " values (1)"),
            driver -> driver.unwrap(PGConnection.class).getLargeObjectAPI().createLO(),
            driver ->
                driver
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("copy " + table + " from stdin", new StringReader("1\n")));
    start();
    for (Work write : writes) {
      borrow(
          connection -> {
            Connection driver = unwrapped(connection);
            connection.setAutoCommit(false);
            query(connection, "select 1");
            write.run(driver);
            query(connection, "select 1");
            fail(connection);
            assertThatThrownBy(connection::commit)
                .isInstanceOf(SQLTransactionRollbackException.class);
          });
    }
  }

  @Test
  void afterUnwrapACommitThrowsIfAnUnseenWriteIsLost() throws Exception {
    String insert = "insert into " + newTable() + " values (1)";
    start();
    borrow(
        connection -> {
          Connection driver = unwrapped(connection);
          connection.setAutoCommit(false);
          execute(driver, insert);
          fail(connection);
          assertThatThrownBy(connection::commit)
              .isInstanceOf(SQLTransactionRollbackException.class);

          // The pool sees only the failure of a transaction that is over by the commit.
          fail(connection);
          driver.rollback();
          execute(driver, insert);
          fail(driver);
          assertThatThrownBy(connection::commit)
              .isInstanceOf(SQLTransactionRollbackException.class);
        });
  }
}
