package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection that a close or an error has left in doubt is never lent again. */
abstract class InDoubtContract extends PoolFixture {
  InDoubtContract(Database database) {
    super(database);
  }

  @Override
  String url() {
    return database.url();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCloseThatRacesWithASetterNeverReachesTheNextBorrower(boolean borrowerCloses)
      throws Exception {
    start("maxTotal=1");
    String table = newTable();
    int rounds = 150;
    CyclicBarrier together = new CyclicBarrier(2);
    for (int round = 0; round < rounds; round++) {
      Connection connection = pool.getConnection();
      Work set =
          unused -> {
            try {
              connection.setAutoCommit(false);
            } catch (SQLException closedOrAborted) { // The close has won the race.
            }
          };
      Work closeAndInsert =
          unused -> {
            connection.close();
            borrow(next -> execute(next, "insert into " + table + " values (1)"));
          };
      Future<?> other =
          threads.submit(
              () -> {
                together.await();
                (borrowerCloses ? set : closeAndInsert).run(connection);
                return null;
              });
      together.await();
      (borrowerCloses ? closeAndInsert : set).run(connection);
      other.get();
    }
    assertThat(database.query("select count(*) from " + table)).isEqualTo(Integer.toString(rounds));
  }

  @Test
  void aThreadHopWithNoCallUnderWayCostsNoConnection() throws Exception {
    start("maxTotal=1");
    for (int round = 0; round < 20; round++) {
      Connection connection = pool.getConnection();
      Statement statement = connection.createStatement();
      threads.submit(() -> statement.execute("select 1")).get();
      statement.close();
      threads
          .submit(
              () -> {
                connection.close();
                return null;
              })
          .get();
    }
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStackOverflowHarmsNoLaterBorrower(boolean borrowsAtEachLevel) throws Exception {
    start("maxTotal=2");
    query("select 1"); // Classes that fail to load in an overflow stay broken.
    for (int round = 0; round < 12; round++) {
      FutureTask<Throwable> overflow =
          new FutureTask<>(
              () ->
                  catchThrowable(
                      () -> {
                        try (Connection held = borrowsAtEachLevel ? null : pool.getConnection()) {
                          recurse(held, 0);
                        }
                      }));
      new Thread(null, overflow, "deep", 150_000 + round * 4_096).start();
      assertThat(overflow.get()).isNotNull().isNotInstanceOf(AssertionError.class);
      eventually(() -> assertThat(mbean.getNumActive()).isZero());
      try (Connection one = pool.getConnection();
          Connection two = pool.getConnection()) {
        assertThat(query(one, "select 'one'") + query(two, "select 'two'")).isEqualTo("onetwo");
      }
    }
  }

  @SuppressWarnings("InfiniteRecursion")
  private void recurse(Connection held, int depth) throws SQLException {
    String sql = "select " + depth;
    String answer = held != null ? query(held, sql) : query(sql);
    if (!answer.equals(Integer.toString(depth))) {
      throw new AssertionError(answer);
    }
    recurse(held, depth + 1);
  }
}
