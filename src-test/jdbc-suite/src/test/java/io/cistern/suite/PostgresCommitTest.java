package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

/**
 * A commit throws when, and only when, a failure has cost work that the application believes
 * stored.
 */
class PostgresCommitTest extends PoolFixture {
  private final String table = newTable();

  PostgresCommitTest() {
    super(postgres());
    database.execute(
        "alter table " + table + " add primary key (a)", "insert into " + table + " values (0)");
    start("maxTotal=1");
  }

  private String insert(int value) {
    return "insert into " + table + " values (" + value + ")";
  }

  private Throwable fail(Connection connection) {
    return catchThrowable(() -> execute(connection, insert(0)));
  }

  private String stored() {
    return database.query("select sum(a) from " + table);
  }

  @Test
  void aFinallyBlockThatRestoresAutocommitHidesNoFailureAndLosesNoLaterWrite() throws Exception {
    borrow(
        connection -> {
          Throwable seen =
              catchThrowable(
                  () -> {
                    connection.setAutoCommit(false);
                    try {
                      execute(connection, "select 1/0");
                      connection.commit();
                    } finally {
                      connection.setAutoCommit(true);
                    }
                  });
          assertThat(((SQLException) seen).getSQLState()).isEqualTo("22012");
          execute(connection, insert(1));
        });
    assertThat(stored()).isEqualTo("1");
  }

  @Test
  void autocommitIsOnAgainThoughSwitchingItOnHadToReportALoss() throws Exception {
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          execute(connection, insert(1));
          Throwable first = fail(connection);
          assertThatThrownBy(() -> connection.setAutoCommit(true)).cause().isSameAs(first);
          execute(connection, insert(2));
        });
    assertThat(stored()).isEqualTo("2");
  }

  @Test
  void autocommitIsOnAgainThoughTheDatabaseHasRefusedTheCommit() throws Exception {
    database.execute(
        "alter table " + table + " add b int default 1 unique deferrable initially deferred");
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          execute(connection, insert(1));
          assertThatThrownBy(() -> connection.setAutoCommit(true))
              .hasMessageContaining("duplicate key");
          assertThat(connection.getAutoCommit()).isTrue();
        });
  }

  @Test
  void aCommitReturnsIfNothingHadBeenWritten() throws Exception {
    borrow(
        connection -> {
          execute(connection, insert(1));
          connection.setAutoCommit(false);
          execute(
              connection,
              "update " + table + " set a = 9 where a < 0",
              "select count(*) from " + table + " t, pg_sleep(0)");
          connection.prepareStatement("delete from " + table + " where a < 0").executeUpdate();
          execute(
              connection,
              "savepoint a",
              insert(8),
              "rollback to a",
              "explain " + insert(8),
              insert(0) + " on conflict do nothing returning a");
          query(connection, "delete from " + table + " where a < 0 returning a");
          Savepoint savepoint = connection.setSavepoint();
          execute(connection, insert(4));
          connection.rollback(savepoint);
          assertThat(fail(connection)).isNotNull();
          connection.commit();
          execute(connection, insert(2));
          connection.commit();
        });
    assertThat(stored()).isEqualTo("3");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into %s values (1)",
        "insert into %s values (1) returning a",
        "explain analyze insert into %s values (1)",
        "with x as (insert into %s values (1)) select 1",
        "select write_%s()",
        "insert into routed_%s values (1)",
        "select 1; delete from %s where a < 0; insert into %<s values (1)"
      })
  void aCommitThrowsWithTheFirstFailureIfAnythingHadBeenWritten(String write) throws Exception {
    borrow(
        connection ->
            execute(
                connection,
                "create function write_%s() returns void language sql as 'insert into %<s values (1)'"
                    .formatted(table),
                "create function route_%s() returns trigger language plpgsql as 'begin perform write_%<s(); return null; end'"
                    .formatted(table),
                "create table routed_%s (a int); create trigger t before insert on routed_%<s for each row execute function route_%<s()"
                    .formatted(table)));
    for (Work commit :
        List.<Work>of(Connection::commit, connection -> execute(connection, "commit"))) {
      borrow(
          connection -> {
            connection.setAutoCommit(false);
            execute(connection, write.formatted(table));
            Throwable first = fail(connection);
            fail(connection);
            assertThatThrownBy(() -> commit.run(connection))
                .isInstanceOf(SQLTransactionRollbackException.class)
                .cause()
                .isSameAs(first);
            assertThat(query(connection, "select 1")).isEqualTo("1");
          });
    }
    assertThat(stored()).isEqualTo("0");
  }

  @Test
  void aTransactionThatSqlBeganIsToldTheTruthToo() throws Exception {
    borrow(
        connection -> {
          execute(connection, "begin", insert(1));
          fail(connection);
          assertThatThrownBy(() -> execute(connection, "commit"))
              .hasMessageContaining("nothing was stored");
          execute(connection, insert(2));
        });
    assertThat(stored()).isEqualTo("2");
  }

  @Test
  void springIntegrationsLockIsRefusedWithoutAnError() throws Exception {
    database.execute(
        "create table int_lock (lock_key char(36), region varchar(100), client_id char(36), created_date timestamp, expired_after timestamp, primary key (lock_key, region))");
    assertThat(lockRepository().acquire("key", Duration.ofMinutes(1))).isTrue();
    assertThat(lockRepository().acquire("key", Duration.ofMinutes(1))).isFalse();
  }

  private DefaultLockRepository lockRepository() {
    DefaultLockRepository repository = new DefaultLockRepository(pool);
    repository.setTransactionManager(new DataSourceTransactionManager(pool));
    repository.afterPropertiesSet();
    repository.afterSingletonsInstantiated();
    return repository;
  }
}
