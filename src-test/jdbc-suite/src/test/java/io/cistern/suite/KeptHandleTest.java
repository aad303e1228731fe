package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import jakarta.transaction.Status;
import java.io.ByteArrayInputStream;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Handles and statements that the application keeps from one JTA transaction to the next. */
class KeptHandleTest extends PoolFixture {
  private final FakeServer server = new FakeServer();
  private final CisternResourceAdapter adapter = new CisternResourceAdapter();
  private final String table = newTable();
  private final ExecutorService helper = Executors.newSingleThreadExecutor();
  private DataSource source;

  KeptHandleTest() {
    super(postgres());
  }

  private void deploy(Consumer<JdbcManagedConnectionFactory> settings) throws Exception {
    source =
        server.deploy(
            adapter,
            factory -> {
              factory.setPoolName("suite");
              factory.setUrl(url());
              factory.setUsername(database.username());
              factory.setPassword(database.password());
              settings.accept(factory);
            });
  }

  @AfterEach
  void stop() {
    helper.shutdown();
    adapter.stop();
  }

  private void end(int outcome) throws Exception {
    server.complete(outcome);
    server.leave();
  }

  private String stored() {
    return database.query("select string_agg(a::text, ' ' order by a) from " + table);
  }

  @Test
  void aStatementWorksInEachTransactionAndInNoneAndHoldsNoConnectionBetween() throws Exception {
    deploy(settings -> {});
    try (Connection connection = source.getConnection();
        PreparedStatement insert =
            connection.prepareStatement("insert into " + table + " values (?)")) {
      for (int value = 1; value <= 4; value++) {
        insert.setInt(1, value);
        server.begin();
        assertThat(connection.getAutoCommit()).isFalse();
        insert.executeUpdate();
        end(value % 2 == 0 ? Status.STATUS_COMMITTED : Status.STATUS_ROLLEDBACK);
        assertThat(insert.getUpdateCount()).isEqualTo(1);
        assertThat(connection.getAutoCommit()).isTrue();
        assertThat(mbean.getNumActive()).isZero();
      }
      insert.executeUpdate();
      assertThat(stored()).isEqualTo("2 4 4");
    }
    assertThat(mbean.getNumActive()).isZero();
  }

  @Test
  void aBatchMovesToTheTransactionsConnectionWithItsValuesAsTheyWereWhenSet() throws Exception {
    deploy(settings -> {});
    try (Connection kept = source.getConnection();
        PreparedStatement insert =
            kept.prepareStatement("insert into " + table + " values (get_byte(?, 0))")) {
      byte[] buffer = {0};
      for (buffer[0] = 1; buffer[0] <= 2; buffer[0]++) {
        insert.setBytes(1, buffer);
        insert.addBatch();
      }
      server.begin();
      try (Connection other = source.getConnection()) {
        insert.executeBatch();
        assertThat(query(other, "select sum(a) from " + table)).isEqualTo("3");
        assertThat(mbean.getNumActive()).isEqualTo(1);
      }
      end(Status.STATUS_ROLLEDBACK);
    }
    assertThat(stored()).isNull();
  }

  @Test
  void aStreamThatCannotMoveFailsClearlyUntilItIsSetAgain() throws Exception {
    deploy(settings -> {});
    try (Connection kept = source.getConnection();
        PreparedStatement insert =
            kept.prepareStatement("insert into " + table + " values (length(?::bytea))")) {
      insert.setBinaryStream(1, new ByteArrayInputStream(new byte[3]), 3);
      server.begin();
      source.getConnection().close();
      assertThatThrownBy(insert::executeUpdate).hasMessageContaining("inside the transaction");
      insert.setBinaryStream(1, new ByteArrayInputStream(new byte[5]), 5);
      insert.executeUpdate();
      end(Status.STATUS_COMMITTED);
    }
    assertThat(stored()).isEqualTo("5");
  }

  @Test
  void uncommittedLocalWritesAreNeitherMergedIntoATransactionNorLost() throws Exception {
    deploy(settings -> {});
    try (Connection connection = source.getConnection()) {
      connection.setAutoCommit(false);
      execute(connection, "insert into " + table + " values (1)");
      server.begin();
      assertThatThrownBy(() -> execute(connection, "insert into " + table + " values (2)"))
          .hasMessageContaining("uncommitted work");
      end(Status.STATUS_ROLLEDBACK);
      connection.commit();
    }
    assertThat(stored()).isEqualTo("1");
  }

  @Test
  void aResultAndATemporaryTableOutliveTheirTransaction() throws Exception {
    deploy(settings -> {});
    server.begin();
    try (Connection connection = source.getConnection();
        Statement statement = connection.createStatement()) {
      execute(connection, "create temporary table scratch as select 7 a");
      ResultSet rows = statement.executeQuery("select generate_series(1, 2)");
      end(Status.STATUS_COMMITTED);
      assertThat(List.of(rows.next(), rows.next(), rows.next())).containsExactly(true, true, false);
      assertThat(rows.getStatement()).isSameAs(statement);
      server.begin();
      execute(connection, "insert into " + table + " select a from scratch");
      end(Status.STATUS_COMMITTED);
      assertThat(stored()).isEqualTo("7");
    }
    assertThat(query(source, "select to_regclass('scratch')")).isNull();
  }

  @Test
  void aHandleThatWasForgottenInATransactionCostsAWaiterNoConnection() throws Exception {
    deploy(settings -> settings.setMaxTotal("1"));
    server.begin();
    execute(source.getConnection(), "insert into " + table + " values (1)");
    end(Status.STATUS_COMMITTED);
    assertThat(mbean.getNumActive()).isZero();

    server.begin();
    source.getConnection().createStatement().executeQuery("select 1").next();
    end(Status.STATUS_COMMITTED);
    assertThat(query(source, "select 2")).isEqualTo("2");
  }

  @Test
  void aForgottenHandleCostsNoConnectionOnceAKeptOneHasLeftIt() throws Exception {
    deploy(settings -> settings.setMaxTotal("1"));
    try (Connection kept = source.getConnection()) {
      server.begin();
      kept.createStatement().executeQuery("select 1");
      source.getConnection().createStatement().executeQuery("select 2");
      end(Status.STATUS_COMMITTED);
    }
    assertThat(query(source, "select 3")).isEqualTo("3");
  }

  private void insertOnAnotherThread(Connection connection, int value) throws Exception {
    helper
        .submit(
            () -> {
              execute(connection, "insert into " + table + " values (" + value + ")");
              return null;
            })
        .get();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aThreadWithoutATransactionWorksInTheOneThatBorrowedItsHandle(boolean commit)
      throws Exception {
    deploy(settings -> {});
    server.begin();
    try (Connection connection = source.getConnection()) {
      execute(connection, "insert into " + table + " values (1)");
      insertOnAnotherThread(connection, 2);
      assertThat(helper.submit(() -> query(connection, "select sum(a) from " + table)).get())
          .isEqualTo("3");
      assertThat(stored()).isNull();
      end(commit ? Status.STATUS_COMMITTED : Status.STATUS_ROLLEDBACK);
      if (commit) {
        insertOnAnotherThread(connection, 3);
      } else {
        assertThatThrownBy(() -> insertOnAnotherThread(connection, 3))
            .hasMessageContaining("takes no more work");
      }
      execute(connection, "insert into " + table + " values (4)");
    }
    assertThat(stored()).isEqualTo(commit ? "1 2 3 4" : "4");
    eventually(() -> assertThat(mbean.getNumActive()).isZero());
  }

  @Test
  void anotherThreadOnlyReadsUntilTheConnectionIsEnlisted() throws Exception {
    deploy(settings -> {});
    afterOthers(Status.STATUS_COMMITTED, () -> {}); // A pool's first transaction enlists at once.
    server.begin();
    try (Connection connection = source.getConnection()) {
      assertThat(helper.submit(() -> query(connection, "select 1")).get()).isEqualTo("1");
      assertThatThrownBy(() -> insertOnAnotherThread(connection, 1))
          .hasMessageContaining("has not joined yet");
      query(connection, "select 1");
      insertOnAnotherThread(connection, 2);
      assertThat(stored()).isNull();
    }
    end(Status.STATUS_COMMITTED);
    assertThat(stored()).isEqualTo("2");
  }

  @Test
  void modesThatAreSetBeforeTheFirstStatementHoldAndDoNotReachTheNextTransaction()
      throws Exception {
    deploy(settings -> settings.setMaxTotal("1"));
    server.begin();
    try (Connection connection = source.getConnection()) {
      connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      connection.setReadOnly(true);
      assertThat(query(connection, "show transaction_isolation")).isEqualTo("repeatable read");
      assertThatThrownBy(
              () -> connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE))
          .hasMessageContaining("first statement");
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      assertThatThrownBy(() -> execute(connection, "insert into " + table + " values (1)"))
          .hasMessageContaining("read-only");
    }
    end(Status.STATUS_ROLLEDBACK);

    server.begin();
    try (Connection connection = source.getConnection()) {
      assertThat(query(connection, "show transaction_isolation")).isEqualTo("read committed");
      execute(connection, "insert into " + table + " values (2)");
      Savepoint savepoint = connection.setSavepoint();
      execute(connection, "insert into " + table + " values (3)");
      connection.rollback(savepoint);
      connection.setReadOnly(true);
      assertThatThrownBy(() -> execute(connection, "insert into " + table + " values (4)"))
          .hasMessageContaining("read-only");
    }
    end(Status.STATUS_COMMITTED);
    assertThat(stored()).isEqualTo("2");
  }

  @Test
  void aLargeObjectLivesAsLongAsItsTransaction() throws Exception {
    deploy(settings -> {});
    server.begin();
    Blob blob;
    try (Connection connection = source.getConnection();
        ResultSet rows =
            connection.createStatement().executeQuery("select lo_from_bytea(0, 'abc')")) {
      rows.next();
      blob = rows.getBlob(1);
    }
    assertThat(blob.length()).isEqualTo(3);
    end(Status.STATUS_COMMITTED);
    assertThatThrownBy(blob::length).hasMessageContaining("closed");
  }

  private static void closeEarly(Connection connection) throws SQLException {
    connection.close();
  }

  /** Runs work in a transaction that has a connection already, as it has once JPA has been used. */
  private void afterOthers(int outcome, Request work) throws Exception {
    server.begin();
    source.getConnection().close();
    work.run();
    end(outcome);
  }

  @Test
  void aHandleWithResultsOnTwoConnectionsCommitsWhereItHasWritten() throws Exception {
    deploy(settings -> {});
    try (Connection connection = source.getConnection()) {
      connection.createStatement().executeQuery("select 1");
      afterOthers(
          Status.STATUS_COMMITTED, () -> connection.createStatement().executeQuery("select 2"));
      connection.setAutoCommit(false);
      connection.prepareStatement("insert into " + table + " values (1)").executeUpdate();
      connection.commit();
    }
    assertThat(stored()).isEqualTo("1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"select 1", "set application_name = 'kept'"})
  void aKeptStatementHoldsTwoConnectionsAtMostHoweverManyTransactionsItServes(String sql)
      throws Exception {
    deploy(settings -> {});
    try (Connection connection = source.getConnection();
        Statement kept = connection.createStatement()) {
      for (int round = 0; round < 5; round++) {
        afterOthers(Status.STATUS_COMMITTED, () -> kept.execute(sql));
        assertThat(mbean.getNumActive()).isLessThanOrEqualTo(2);
      }
    }
    assertThat(mbean.getNumActive()).isZero();
  }

  @Test
  void eachHandleKeepsItsSchemaThroughRollbacksAndSharedTransactions() throws Exception {
    deploy(settings -> {});
    String schema = "select current_schema()";
    try (Connection first = source.getConnection();
        Connection second = source.getConnection()) {
      first.setSchema("pg_catalog");
      first.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      second.setSchema("information_schema");
      for (int round = 0; round < 3; round++) {
        afterOthers(
            Status.STATUS_ROLLEDBACK,
            () ->
                assertThat(
                        List.of(
                            query(first, schema),
                            query(second, schema),
                            query(first, schema),
                            query(second, schema)))
                    .containsExactly(
                        "pg_catalog", "information_schema", "pg_catalog", "information_schema"));
        assertThat(List.of(query(first, schema), query(second, schema)))
            .containsExactly("pg_catalog", "information_schema");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "set search_path = information_schema, public"})
  void aKeptHandlesSchemaReachesNoOtherHandle(String setUp) throws Exception {
    deploy(settings -> settings.setConnectionInitSqls(setUp));
    String path = "show search_path";
    String byDefault = query(source, path);
    try (Connection tenant = source.getConnection();
        Connection plain = source.getConnection()) {
      tenant.setSchema("pg_catalog");
      for (int outcome : List.of(Status.STATUS_COMMITTED, Status.STATUS_ROLLEDBACK)) {
        for (Connection first : List.of(tenant, plain)) {
          server.begin();
          first.createStatement().executeQuery("select 1");
          assertThat(
                  List.of(
                      query(tenant, path),
                      query(plain, path),
                      query(tenant, path),
                      query(source, path),
                      query(tenant, path)))
              .containsExactly("pg_catalog", byDefault, "pg_catalog", byDefault, "pg_catalog");
          end(outcome);
          assertThat(List.of(query(plain, path), query(tenant, path)))
              .containsExactly(byDefault, "pg_catalog");
        }
      }
    }
    assertThat(query(source, path)).isEqualTo(byDefault);
  }

  @Test
  void aSchemaThatIsSetInATransactionHoldsForTheHandlesThatAreBorrowedInIt() throws Exception {
    deploy(settings -> {});
    String schema = "select current_schema()";
    try (Connection kept = source.getConnection()) {
      server.begin();
      try (Connection interceptor = source.getConnection()) {
        interceptor.setSchema("pg_catalog");
      }
      assertThat(List.of(query(source, schema), query(kept, schema), query(source, schema)))
          .containsExactly("pg_catalog", "public", "pg_catalog");
      end(Status.STATUS_COMMITTED);
      assertThat(query(kept, schema)).isEqualTo("public");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRollbackToASavepointLeavesEachHandleItsSchema(boolean afterFailure) throws Exception {
    deploy(settings -> {});
    String schema = "select current_schema()";
    try (Connection tenant = source.getConnection()) {
      tenant.setSchema("pg_catalog");
      server.begin();
      try (Connection plain = source.getConnection()) {
        Savepoint savepoint = plain.setSavepoint();
        execute(plain, "savepoint by_sql");
        execute(tenant, "rollback to by_sql");
        assertThat(query(tenant, schema)).isEqualTo("pg_catalog");
        if (afterFailure) {
          assertThatThrownBy(() -> query(tenant, "select 1/0")).hasMessageContaining("zero");
        }
        plain.rollback(savepoint);
        assertThat(List.of(query(tenant, schema), query(plain, schema)))
            .containsExactly("pg_catalog", "public");
      }
      end(Status.STATUS_COMMITTED);
    }
  }

  @Test
  void handlesThatHaveSharedATransactionShareNoneAfterIt() throws Exception {
    deploy(settings -> {});
    server.begin();
    try (Connection first = source.getConnection();
        Connection second = source.getConnection()) {
      first.createStatement().executeQuery("select 1");
      ResultSet rows = second.createStatement().executeQuery("select 2");
      end(Status.STATUS_COMMITTED);
      first.setAutoCommit(false);
      execute(first, "insert into " + table + " values (1)");
      execute(second, "insert into " + table + " values (2)");
      closeEarly(first);
      assertThat(rows.next()).isTrue();
      execute(second, "insert into " + table + " values (3)");
    }
    assertThat(stored()).isEqualTo("2 3");
    assertThat(mbean.getNumActive()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "set search_path = pg_catalog, public",
        "set session app.tenant = '7'",
        "select set_config('app.tenant', '7', false)",
        "SET ROLE cistern"
      })
  void aHandleNeverWorksWithoutTheContextThatItHasSetBySql(String sql) throws Exception {
    deploy(settings -> {});
    String insert = "insert into " + table + " values (1)";
    try (Connection connection = source.getConnection()) {
      execute(connection, sql);
      afterOthers(
          Status.STATUS_COMMITTED,
          () ->
              assertThatThrownBy(() -> execute(connection, insert)).hasMessageContaining("by SQL"));
      server.begin();
      execute(connection, insert);
      end(Status.STATUS_COMMITTED);
    }
    assertThat(stored()).isEqualTo("1");
  }
}
