package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.transaction.Status;
import java.sql.Connection;
import java.sql.Savepoint;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The modes, the schema and the role of handles that share or outlive JTA transactions. */
class KeptHandleSettingsTest extends JtaFixture {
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
