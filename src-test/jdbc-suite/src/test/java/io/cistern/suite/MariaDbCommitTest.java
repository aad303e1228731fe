package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.mysql.cj.jdbc.JdbcConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit throws when, and only when, the server has undone writes that had succeeded. */
@ParameterizedClass
@ValueSource(strings = {"mariadb", "mysql"})
class MariaDbCommitTest extends PoolFixture {
  private final String table = newTable();

  MariaDbCommitTest(String driver) {
    super(mariaDb());
    database.execute(
        "alter table " + table + " add primary key (a)", "insert into " + table + " values (0)");
    start("maxTotal=1", "url=" + url().replace("mariadb", driver));
  }

  private void run(Connection connection, String... sql) throws SQLException {
    for (String one : sql) {
      execute(connection, one.replace("%s", table));
    }
  }

  private void fail(Connection connection, String sql) {
    assertThatThrownBy(() -> run(connection, sql)).isInstanceOf(SQLException.class);
  }

  private String stored() {
    return database.query("select sum(a) from " + table);
  }

  @Test
  void failuresInAutocommitModeCostNoLaterWork() throws Exception {
    borrow(
        connection -> {
          fail(connection, "drop table missing");
          fail(connection, "drop table missing");
          run(connection, "create table next_%s (a int)");
          Statement batch = connection.createStatement();
          batch.addBatch("insert into " + table + " values (0)");
          assertThatThrownBy(batch::executeBatch).isInstanceOf(SQLException.class);
          fail(connection, "insert into %s values (0)");
          connection.setAutoCommit(false);
          run(connection, "insert into %s values (1)");
          connection.commit();
        });
    assertThat(stored()).isEqualTo("1");
  }

  @Test
  void ddlThatFailsHasCommittedAndLostNothing() throws Exception {
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          run(connection, "insert into %s values (1)");
          fail(connection, "create table %s (a int)");
          run(connection, "insert into %s values (2)");
          connection.commit();
        });
    assertThat(stored()).isEqualTo("3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      commit; insert into %s values (0)   | false | 3
      rollback; insert into %s values (0) | true  | 0
      """)
  void aProcedureThatEndsTheTransactionAndFailsIsJudgedByWhatItDid(
      String body, boolean lost, String sum) throws Exception {
    database.execute(("create procedure p%s() begin " + body + "; end").replace("%s", table));
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          run(connection, "insert into %s values (1)");
          fail(connection, "call p%s()");
          run(connection, "insert into %s values (2)");
          assertThat(catchThrowable(connection::commit) != null).isEqualTo(lost);
        });
    assertThat(stored()).isEqualTo(sum);
  }

  @Test
  void aDeadlockThatUndoesWritesOfTheDriversOwnObjectsFailsTheCommit() throws Exception {
    try (Connection connection = pool.getConnection();
        Connection rival = database.connect()) {
      connection.setAutoCommit(false);
      rival.setAutoCommit(false);
      Class<? extends Connection> own =
          connection.isWrapperFor(JdbcConnection.class)
              ? JdbcConnection.class
              : org.mariadb.jdbc.Connection.class;
      run(connection.unwrap(own), "insert into %s values (1)");
      // The server rolls back the transaction that has written less.
      run(rival, "insert into %s values (10), (20), (30), (40)");
      Future<?> blocked =
          threads.submit(
              () -> {
                run(rival, "select * from %s where a = 1 for update");
                return null;
              });
      fail(connection, "select * from %s where a = 10 for update");
      blocked.get();
      rival.rollback();
      run(connection, "insert into %s values (2)");
      assertThatThrownBy(connection::commit).hasMessageContaining("Deadlock");
      connection.commit();
    }
    assertThat(stored()).isEqualTo("0");
  }
}
