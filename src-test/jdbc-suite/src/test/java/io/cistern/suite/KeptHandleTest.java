package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.transaction.Status;
import java.io.ByteArrayInputStream;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Handles, statements and results that are kept from one JTA transaction to the next. */
class KeptHandleTest extends JtaFixture {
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
}
