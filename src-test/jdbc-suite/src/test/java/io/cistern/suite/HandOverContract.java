package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/**
 * What a borrower must not inherit, on every database. With one connection, the next gets the same
 * or a new one.
 */
abstract class HandOverContract extends PoolFixture {
  HandOverContract(Database database) {
    super(database);
    database.execute("create schema if not exists other");
  }

  /** Statements that leave state, each with a query that shows it. */
  abstract Map<String, String> sessionChanges();

  /** Reads where unqualified names point. */
  abstract String namespaceQuery();

  /** Moves to the namespace "other" through JDBC. */
  abstract void moveToOther(Connection connection) throws SQLException;

  /** Whether the database's own reset spares the pool a new connection. */
  abstract boolean hasReset();

  abstract String longQuery();

  abstract String longQueriesRunning();

  @Test
  void uncommittedWorkIsRolledBackAndNeverCommittedByTheReset() throws Exception {
    start("maxTotal=1");
    String table = newTable();
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          execute(connection, "insert into " + table + " values (1)");
        });
    borrow(
        connection -> {
          assertThat(connection.getAutoCommit()).isTrue();
          connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
          connection.setAutoCommit(false);
          execute(connection, "insert into " + table + " values (2)", changeThatCommitsNothing());
        });
    borrow(connection -> execute(connection, "begin", "insert into " + table + " values (3)"));
    borrow(connection -> execute(connection, "insert into " + table + " values (4)"));
    assertThat(database.query("select sum(a) from " + table)).isEqualTo("4");
  }

  @Test
  void whatTheSettersChangedIsRestored() throws Exception {
    start("maxTotal=1");
    List<Object> fresh = new ArrayList<>();
    borrow(
        connection -> {
          fresh.addAll(properties(connection));
          connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
          moveToOther(connection);
          connection.setNetworkTimeout(Runnable::run, 12_345);
          connection.setReadOnly(true);
          connection.createStatement().setQueryTimeout(7);
          assertThat(properties(connection)).isNotEqualTo(fresh);
        });
    borrow(connection -> assertThat(properties(connection)).isEqualTo(fresh));
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
    assertThat(fresh).as("no timeout of the pool's own stays on the connection").startsWith(0);
  }

  private List<Object> properties(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return Arrays.asList(
          connection.getNetworkTimeout(),
          connection.getTransactionIsolation(),
          connection.isReadOnly(),
          connection.getCatalog(),
          connection.getSchema(),
          query(connection, namespaceQuery()),
          statement.getQueryTimeout());
    }
  }

  @Test
  void withAutocommitOffNoLaterRollbackUndoesTheReset() throws Exception {
    start("maxTotal=1", "defaultAutoCommit=false");
    String original = query(namespaceQuery());
    borrow(
        connection -> {
          moveToOther(connection);
          connection.commit();
        });
    borrow(
        connection -> {
          assertThat(connection.getAutoCommit()).isFalse();
          // PostgreSQL refuses this inside a transaction, so it shows that the reset left none
          // open.
          connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
          connection.rollback();
          assertThat(query(connection, namespaceQuery())).isEqualTo(original);
        });
  }

  interface Sender {
    void send(Connection connection, String sql) throws SQLException;
  }

  @Test
  void stateThatSqlLeftIsGoneHoweverTheSqlWasSent() throws Exception {
    start("maxTotal=1");
    List<Sender> senders =
        List.of(
            (connection, sql) -> execute(connection, "/* a comment */ " + sql),
            (connection, sql) -> connection.prepareStatement(sql).execute(),
            (connection, sql) ->
                connection
                    .getMetaData()
                    .getConnection()
                    .createStatement()
                    .execute(sql, Statement.NO_GENERATED_KEYS),
            (connection, sql) -> {
              Statement batch = connection.createStatement();
              if (sql.startsWith("select")) {
                batch.executeQuery(sql);
              } else {
                batch.addBatch(sql);
                batch.executeBatch();
              }
            });
    for (Map.Entry<String, String> change : sessionChanges().entrySet()) {
      String fresh = outcome(pool.getConnection(), change.getValue(), true);
      for (Sender sender : senders) {
        borrow(
            connection -> {
              sender.send(connection, change.getKey());
              assertThat(outcome(connection, change.getValue(), false))
                  .as(change.getKey())
                  .isNotEqualTo(fresh);
            });
        assertThat(outcome(pool.getConnection(), change.getValue(), true))
            .as(change.getKey())
            .isEqualTo(fresh);
      }
    }
    assertThat(mbean.getCreatedCount() == 1)
        .as("the connection was kept: %s", log)
        .isEqualTo(hasReset());
  }

  private static String outcome(Connection connection, String sql, boolean close)
      throws SQLException {
    try {
      return Objects.toString(query(connection, sql), "");
    } catch (SQLException e) {
      return "fails";
    } finally {
      if (close) {
        connection.close();
      }
    }
  }

  @Test
  void temporaryTablesAreGone() throws Exception {
    start("maxTotal=1");
    borrow(connection -> execute(connection, temporaryTable(), "insert into scratch values (1)"));
    assertThatThrownBy(() -> query("select a from scratch")).isInstanceOf(SQLException.class);
  }

  @Test
  void aTemporaryTableOfThePoolsOwnIsEmptyForEachBorrower() throws Exception {
    start("maxTotal=1", "connectionInitSqls=" + temporaryTable());
    String table = newTable();
    borrow(connection -> execute(connection, "insert into " + table + " values (1)"));
    assertThat(mbean.getSessionResetCount()).as("other tables cost no reset").isZero();
    borrow(connection -> execute(connection, "insert into scratch values (1)"));
    assertThat(query("select count(*) from scratch")).isEqualTo("0");
  }

  String changeThatCommitsNothing() {
    return temporaryTable();
  }

  String temporaryTable() {
    return "create temporary table scratch (a int)";
  }

  @Test
  void ordinaryWorkCostsNoResetAndNoRoundTrip() throws Exception {
    start("maxTotal=1", "validateAfterIdleMillis=60000");
    String table = newTable();
    Connection connection = pool.getConnection();
    execute(
        connection,
        "insert into " + table + " values (1)",
        "update " + table + " set a = 2",
        "select a from " + table);
    assertThatThrownBy(() -> query(connection, "select nonsense from " + table))
        .isInstanceOf(SQLException.class);
    connection.close();
    Connection again = pool.getConnection();
    query(again, "select 1");
    long before = relay.roundTrips();
    again.close();
    pool.getConnection().close();
    assertThat(relay.roundTrips()).isEqualTo(before);
    assertThat(mbean.getSessionResetCount()).isZero();
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  @Test
  void everyWayBackLeadsToTheHandle() throws Exception {
    start();
    borrow(
        connection -> {
          ResultSet rows = connection.prepareStatement("select 1").executeQuery();
          assertThat(rows.getStatement().getConnection()).isSameAs(connection);
          assertThat(connection.getMetaData().getConnection()).isSameAs(connection);
          assertThat(connection.getMetaData().getTables(null, null, "none", null).getStatement())
              .isNull();
        });
  }

  @Test
  void aColumnAddedBehindCachedStatementsBreaksNoLaterQuery() throws Exception {
    start("maxTotal=2", "poolPreparedStatements=true", "defaultAutoCommit=false");
    String table = newTable();
    for (int columns = 1; columns <= 2; columns++) {
      try (Connection one = pool.getConnection();
          Connection two = pool.getConnection()) {
        // Often enough for a driver to prepare it on the server.
        for (int run = 0; run < 20; run++) {
          try (PreparedStatement statement =
              (run % 2 == 0 ? one : two).prepareStatement("select * from " + table)) {
            assertThat(statement.executeQuery().getMetaData().getColumnCount()).isEqualTo(columns);
          }
        }
      }
      String column = "b" + columns;
      borrow(
          connection -> {
            execute(connection, "alter table " + table + " add column " + column + " int");
            connection.commit();
          });
    }
    assertThat(mbean.getStatementCacheHits()).isGreaterThan(30);
  }

  @Test
  void reclaimingALeakInALongQueryHoldsNobodyUp() throws Exception {
    start("maxTotal=1", "removeAbandonedOnMaintenance=true", "removeAbandonedTimeout=1");
    Future<String> leaker = queryInBackground(pool.getConnection());
    assertThat(query("select 1")).isEqualTo("1");
    assertThatThrownBy(() -> leaker.get(20, TimeUnit.SECONDS))
        .hasCauseInstanceOf(SQLException.class);
    eventually(
        () ->
            assertThat(log)
                .anyMatch(
                    line ->
                        line.contains("reclaimed")
                            && line.contains(Thread.currentThread().getName())));
  }

  @Test
  void closingFromAnotherThreadDuringAQueryNeverLendsThatConnection() throws Exception {
    start("maxTotal=1");
    Connection connection = pool.getConnection();
    Future<String> running = queryInBackground(connection);
    connection.close();
    assertThat(query("select 1")).isEqualTo("1");
    assertThat(mbean.getCreatedCount()).isEqualTo(2);
    assertThatThrownBy(() -> running.get(20, TimeUnit.SECONDS))
        .hasCauseInstanceOf(SQLException.class);
  }

  @Test
  void aCancelledQueryDoesNotCostTheConnection() throws Exception {
    start("maxTotal=1");
    borrow(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            Future<?> canceller =
                threads.submit(
                    () -> {
                      eventually(
                          () -> assertThat(database.query(longQueriesRunning())).isEqualTo("1"));
                      statement.cancel();
                      return null;
                    });
            assertThatThrownBy(() -> statement.executeQuery(longQuery()))
                .isInstanceOf(SQLException.class);
            canceller.get();
          }
        });
    assertThat(query("select 1")).isEqualTo("1");
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  private Future<String> queryInBackground(Connection connection) {
    Future<String> running = threads.submit(() -> query(connection, longQuery()));
    eventually(
        () ->
            assertThat(running.isDone() || "1".equals(database.query(longQueriesRunning())))
                .isTrue());
    return running;
  }
}
