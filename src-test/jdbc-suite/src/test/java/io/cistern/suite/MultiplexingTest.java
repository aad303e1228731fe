package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Database;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** A pool that lends the connections of resting handles to those who wait. */
class MultiplexingTest {
  @Nested
  class OnPostgres extends Contract {
    OnPostgres() {
      super(postgres(), "serial", "select lastval()");
    }

    @Override
    String leavingState() {
      return "select set_config('app.tenant', '7', false)";
    }

    @Test
    void aTenantGetsThePlaceOfAnotherTenantsRestingHandle() throws Exception {
      start("multiplexing=true", "maxTotal=1", "url=" + url() + "?ApplicationName={key}");
      try (Connection first = pool.forKey("a").getConnection();
          Connection second = pool.forKey("b").getConnection()) {
        assertThat(query(first, "show application_name")).isEqualTo("a");
        assertThat(query(second, "show application_name")).isEqualTo("b");
      }
    }

    @Test
    void isValidWaitsForAConnectionNoLongerThanItsTimeout() throws Exception {
      start("multiplexing=true", "maxTotal=1", "maxWaitMillis=-1");
      try (Connection resting = pool.getConnection()) {
        try (Connection busy = pool.getConnection()) {
          busy.setAutoCommit(false);
          query(busy, "select 1");
          assertThat(resting.isValid(1)).isFalse();
        }
        assertThat(resting.isValid(30)).isTrue();
      }
    }

    @Test
    void anArrayReadAsRowsIsAClearErrorOnceAndThenPins() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      borrow(
          connection -> {
            Array array = connection.createArrayOf("int4", new Integer[] {7});
            query("select 1");
            assertThat((Integer[]) array.getArray()).containsExactly(7);
            assertThatThrownBy(array::getResultSet).hasMessageContaining("another connection");
            Array next = connection.createArrayOf("int4", new Integer[] {8});
            assertPinned("OPEN_RESULT");
            ResultSet rows = next.getResultSet();
            assertThat(rows.next() ? rows.getInt(2) : 0).isEqualTo(8);
          });
    }

    @Test
    void aForgottenHandleCostsNoConnectionAndIsReportedAsALeak() throws Exception {
      start("multiplexing=true", "maxTotal=1", "leakThresholdMillis=2000", "logAbandoned=true");
      query(pool.getConnection(), "select 1");
      assertThat(query("select 2")).isEqualTo("2");
      eventually(
          () ->
              assertThat(log)
                  .anyMatch(
                      line ->
                          line.contains("may have leaked") && line.contains("aForgottenHandle")));
    }

    @Test
    void withoutMultiplexingATimeoutAndExplainNameTheSetting() throws Exception {
      start("maxTotal=1");
      borrow(
          resting -> {
            query(resting, "select 1");
            mbean.setMaxWaitMillis(50);
            assertThatThrownBy(pool::getConnection).hasMessageContaining("multiplexing=true");
            assertThat(mbean.explain()).contains("multiplexing=true");
            resting.setAutoCommit(false);
            query(resting, "select 1");
            assertThatThrownBy(pool::getConnection).hasMessageNotContaining("multiplexing");
          });
    }
  }

  @Nested
  class OnMariaDb extends Contract {
    OnMariaDb() {
      super(mariaDb(), "int auto_increment primary key", "select last_insert_id()");
    }

    @Override
    String leavingState() {
      return "set @tenant = 7";
    }

    @Test
    void aStatementOfMySqlsDriverStaysInItsCatalogWhenItMoves() throws Exception {
      start("multiplexing=true", "maxTotal=1", "url=" + url().replace("mariadb", "mysql"));
      borrow(
          connection -> {
            String first = connection.getCatalog();
            PreparedStatement where = connection.prepareStatement("select database()");
            connection.setCatalog("information_schema");
            query("select 1");
            ResultSet rows = where.executeQuery();
            assertThat(rows.next() ? rows.getString(1) : null).isEqualTo(first);
            assertThat(query(connection, "select database()")).isEqualTo("information_schema");
          });
    }

    @Test
    void aCountOfFoundRowsPinsAndALostOneIsAnError() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      borrow(
          connection -> {
            query(connection, "select sql_calc_found_rows seq from seq_1_to_9 limit 1");
            assertPinned("LAST_STATEMENT");
            query(connection, "select 1");
            query("select seq from seq_1_to_3");
            assertThatThrownBy(() -> query(connection, "select found_rows()"))
                .hasMessageContaining("another connection");
          });
    }
  }

  abstract static class Contract extends PoolFixture {
    private final String table = newTable();
    private final String lastId;

    Contract(Database database, String idColumn, String lastId) {
      super(database);
      this.lastId = lastId;
      database.execute("alter table " + table + " add id " + idColumn);
    }

    abstract String leavingState();

    final void assertPinned(String reason) {
      assertThat(mbean.getNumPinnedByReason()).containsEntry(reason, 1L);
      mbean.setMaxWaitMillis(100);
      assertThatThrownBy(pool::getConnection)
          .hasMessageContainingAll("timed out", "NumPinnedByReason");
      assertThat(mbean.explain()).contains("Pinned by reason: " + reason + " 1");
      mbean.setMaxWaitMillis(30_000);
    }

    @Test
    void threadsThatEachHoldAConnectionAndBorrowAnotherAllFinish() throws Exception {
      int count = 4;
      start("multiplexing=true", "maxTotal=" + count);
      CyclicBarrier allHold = new CyclicBarrier(count);
      Callable<String> nested =
          () -> {
            try (Connection outer = pool.getConnection()) {
              query(outer, "select 1");
              allHold.await();
              return query("select 2") + query(outer, "select 3");
            }
          };
      for (Future<String> result : threads.invokeAll(Collections.nCopies(count, nested))) {
        assertThat(result.get()).isEqualTo("23");
      }
    }

    @Test
    void aHandleCountsAsOpenWithoutAConnectionAndBorrowsNoneUntilItsNextStatement()
        throws Exception {
      start("multiplexing=true", "maxTotal=1");
      borrow(
          resting -> {
            query(resting, "select 1");
            borrow(waiter -> assertThat(mbean.getNumOpenHandles()).isEqualTo(2));
            resting.setReadOnly(true);
            resting.setAutoCommit(false);
            resting.commit();
            assertThat(
                    resting.isReadOnly()
                        && !resting.getAutoCommit()
                        && resting.getWarnings() == null)
                .isTrue();
            assertThat(List.of(mbean.getNumOpenHandles(), mbean.getNumActive()))
                .containsExactly(1, 0);
            assertThatThrownBy(() -> execute(resting, "insert into " + table + " (a) values (1)"))
                .hasMessageFindingMatch("(?i)read.only");
          });
      assertThat(mbean.getNumOpenHandles()).isZero();
    }

    @Test
    void whateverTiesAHandleToItsSessionPinsIt() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      warm(1);
      Map<String, Work> ties =
          Map.of(
              "TRANSACTION",
                  connection -> {
                    connection.setAutoCommit(false);
                    query(connection, "select 1");
                  },
              "OPEN_RESULT", connection -> connection.createStatement().executeQuery("select 1"),
              "SESSION_STATE", connection -> execute(connection, leavingState()),
              "UNWRAPPED",
                  connection -> {
                    try (Connection bare = database.connect()) {
                      connection.unwrap(bare.getClass());
                    }
                  },
              "LAST_STATEMENT",
                  connection -> execute(connection, "insert into " + table + " (a) values (1)"));
      for (Map.Entry<String, Work> tie : ties.entrySet()) {
        borrow(
            connection -> {
              tie.getValue().run(connection);
              assertPinned(tie.getKey());
            });
      }
    }

    @Test
    void aStatementThatIsStoppedWhileItWaitsForAConnectionNeverRuns() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      for (String stop : List.of("cancel", "closeStatement", "close", "abort")) {
        Connection connection = pool.getConnection();
        PreparedStatement insert =
            connection.prepareStatement("insert into " + table + " (a) values (1)");
        Future<Integer> waiting;
        try (Connection rival = pool.getConnection()) {
          rival.setAutoCommit(false);
          query(rival, "select 1");
          waiting = threads.submit(() -> insert.executeUpdate());
          eventually(() -> assertThat(mbean.getNumWaiters()).isEqualTo(1));
          switch (stop) {
            case "cancel" -> insert.cancel();
            case "closeStatement" -> insert.close();
            case "close" -> connection.close();
            default -> connection.abort(Runnable::run);
          }
        }
        assertThatThrownBy(waiting::get).as(stop).hasMessageFindingMatch("cancelled|closed");
        if (stop.equals("cancel")) {
          assertThat(insert.executeUpdate()).isEqualTo(1);
        }
        connection.close();
      }
      assertThat(query("select count(*) from " + table)).isEqualTo("1");
      eventually(() -> assertThat(mbean.getNumOpenHandles()).isZero());
    }

    @Test
    void keptMetadataNamesItsColumnsAndPinsOnceThePoolHasSeenMoreAsked() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      borrow(
          connection -> {
            ResultSetMetaData moved = columnsOfClosedStatement(connection);
            query("select 1");
            assertThat(moved.getColumnLabel(moved.getColumnCount())).isEqualTo("a");
            assertThatThrownBy(() -> moved.isNullable(1))
                .hasMessageContaining("another connection");
            ResultSetMetaData kept = columnsOfClosedStatement(connection);
            assertPinned("OPEN_RESULT");
            assertThat(kept.getColumnType(1)).isEqualTo(Types.INTEGER);
          });
    }

    @Test
    void thePoolLearnsOfKeptMetadataWithoutAFailure() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      borrow(
          connection -> {
            columnsOfClosedStatement(connection).getColumnType(1);
            assertPinned("OPEN_RESULT");
          });
    }

    private ResultSetMetaData columnsOfClosedStatement(Connection connection) throws SQLException {
      try (PreparedStatement select = connection.prepareStatement("select a from " + table)) {
        return select.executeQuery().getMetaData();
      }
    }

    @Test
    void theLastGeneratedIdIsTheHandlesOwnOrAClearError() throws Exception {
      start("multiplexing=true", "maxTotal=1");
      String insert = "insert into " + table + " (a) values (1)";
      borrow(
          connection -> {
            execute(connection, insert, "select 1");
            borrow(rival -> execute(rival, insert));
            assertThatThrownBy(() -> query(connection, lastId))
                .hasMessageContaining("another connection");
          });
      borrow(
          connection -> {
            execute(connection, insert, "select 1");
            assertPinned("LAST_STATEMENT");
            assertThat(query(connection, lastId)).isEqualTo("3");
          });
    }

    @Test
    void manyHandlesOnFewConnectionsEachKeepTheirOwnWork() throws Exception {
      start("multiplexing=true", "maxTotal=2");
      Callable<Integer> user =
          () -> {
            int me = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
            try (Connection connection = pool.getConnection();
                PreparedStatement insert =
                    connection.prepareStatement("insert into " + table + " (a) values (?)")) {
              connection.setAutoCommit(false);
              insert.setInt(1, me);
              for (int round = 0; round < 40; round++) {
                insert.executeUpdate();
                if (round % 2 == 0) {
                  connection.commit();
                } else {
                  connection.rollback();
                }
              }
              return Integer.valueOf(
                  query(connection, "select count(*) from " + table + " where a = " + me));
            }
          };
      for (Future<Integer> stored : threads.invokeAll(Collections.nCopies(12, user))) {
        assertThat(stored.get()).isEqualTo(20);
      }
      assertThat(mbean.getDestroyedCount()).isZero();
    }
  }
}
