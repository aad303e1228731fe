package io.cistern.servers;

import static io.cistern.servers.app.Sql.pool;
import static io.cistern.servers.app.Sql.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisTemplate;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.app.Sql;
import jakarta.enterprise.inject.spi.CDI;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import javax.sql.DataSource;
import org.jboss.arquillian.container.test.api.Deployment;
import org.jboss.arquillian.junit5.container.annotation.ArquillianTest;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One pool's behaviour in JTA transactions, on H2 and PostgreSQL, with and without XA. */
@ArquillianTest
class TransactionTest extends InServer {
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @ValueSource(strings = {"h2", "h2xa", "pg", "pgxa"})
  @interface OnEachPool {}

  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @ValueSource(strings = {"pg", "pgxa"})
  @interface OnPostgres {}

  @Deployment
  static WebArchive application() throws Exception {
    return Deployments.transactions();
  }

  @OnEachPool
  void commitStoresAndRollbackDoesNot(String pool) throws Exception {
    transaction().begin();
    String kept = insert(pool);
    transaction().commit();
    transaction().begin();
    String dropped = insert(pool);
    transaction().rollback();

    assertThat(stored(pool, kept)).isTrue();
    assertThat(stored(pool, dropped)).isFalse();
  }

  @OnEachPool
  void theContainersTransactionsAreJoined(String pool) throws Exception {
    String kept = beans().required(() -> insert(pool));
    String annotated = newName();
    CDI.current().select(Jdbc.class).get().runInTransaction(pool, insertOf(annotated));
    transaction().begin();
    String dropped = beans().required(() -> insert(pool));
    transaction().rollback();

    assertThat(stored(pool, kept)).isTrue();
    assertThat(stored(pool, annotated)).isTrue();
    assertThat(stored(pool, dropped)).isFalse();
  }

  @OnEachPool
  void allHandlesOfATransactionShareOneConnection(String pool) throws Exception {
    transaction().begin();
    try (Connection first = pool(pool).getConnection();
        Connection second = pool(pool).getConnection()) {
      String name = newName();
      run(first, insertOf(name));
      assertThat(run(second, countOf(name))).isEqualTo("1");
      assertThat(stored(pool, name)).isTrue();
    }
  }

  @OnEachPool
  void requiresNewAndNotSupportedGetTheirOwnConnections(String pool) throws Exception {
    transaction().begin();
    String outer = insert(pool);
    assertThat(beans().requiresNew(() -> stored(pool, outer))).isFalse();
    String inner = beans().requiresNew(() -> insert(pool));
    String plain = beans().notSupported(() -> insert(pool));
    assertThat(stored(pool, outer)).isTrue();
    transaction().rollback();

    assertThat(stored(pool, outer)).isFalse();
    assertThat(stored(pool, inner)).isTrue();
    assertThat(stored(pool, plain)).isTrue();
  }

  @OnEachPool
  void aHandleFromBeforeBeginJoinsTheTransaction(String pool) throws Exception {
    String name = newName();
    try (Connection early = pool(pool).getConnection();
        PreparedStatement insert = early.prepareStatement(insertOf(name))) {
      transaction().begin();
      insert.executeUpdate();
      assertThat(stored(pool, name)).isTrue();
      transaction().rollback();
      assertThat(run(early, countOf(name))).isEqualTo("0");
      insert.executeUpdate();
    }
    assertThat(stored(pool, name)).isTrue();
  }

  @OnEachPool
  void aHandleThatOutlivesItsTransactionJoinsTheNext(String pool) throws Exception {
    String dropped = newName();
    String name = newName();
    transaction().begin();
    try (Connection kept = pool(pool).getConnection();
        PreparedStatement insert = kept.prepareStatement(insertOf(dropped))) {
      transaction().commit();
      transaction().begin();
      insert.executeUpdate();
      transaction().rollback();
      run(kept, insertOf(name));
    }
    assertThat(stored(pool, dropped)).isFalse();
    assertThat(stored(pool, name)).isTrue();
  }

  @OnEachPool
  void aHandleWorksInTheTransactionOfEachMethodThatItIsPassedTo(String pool) throws Exception {
    List<String> names = List.of(newName(), newName(), newName());
    transaction().begin();
    try (Connection handle = pool(pool).getConnection()) {
      beans().required(() -> run(handle, insertOf(names.get(0))));
      beans().requiresNew(() -> run(handle, insertOf(names.get(1))));
      beans().notSupported(() -> run(handle, insertOf(names.get(2))));
      assertThat(run(handle, countOf(names.get(0)))).isEqualTo("1");
    }
    transaction().rollback();
    assertThat(stored(pool, names.get(0))).isFalse();
    assertThat(stored(pool, names.get(1))).isTrue();
    assertThat(stored(pool, names.get(2))).isTrue();
  }

  @Test
  void aConnectionThatDidNoWorkComesBackHoweverItsTransactionEnds() throws Exception {
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(() -> !stored("single", "x"));
    DataSource single = pool("single");
    UserTransaction transaction = transaction();
    for (int round = 0; round < 2; round++) {
      transaction.begin();
      single.getConnection().close();
      transaction.commit();
      transaction.begin();
      Connection leftOpen = single.getConnection();
      transaction.rollback();
      single.getConnection().close();
      assertThat(run(leftOpen, "select 1")).isEqualTo("1");
      leftOpen.close();
    }
    String late = newName();
    transaction.setTransactionTimeout(1);
    transaction.begin();
    Connection idle = single.getConnection();
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .until(() -> transaction.getStatus() != Status.STATUS_ACTIVE);
    assertThatThrownBy(() -> run(idle, insertOf(late))).isInstanceOf(SQLException.class);
    assertThatThrownBy(transaction::commit).isInstanceOf(RollbackException.class);
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(() -> !stored("single", late));
    idle.close();
  }

  @OnEachPool
  void aHandleCannotEndTheTransaction(String pool) throws Exception {
    transaction().begin();
    String name = insert(pool);
    try (Connection handle = pool(pool).getConnection()) {
      assertThat(handle.getAutoCommit()).isFalse();
      assertThatThrownBy(handle::commit).hasMessageContaining("JTA");
      assertThatThrownBy(handle::rollback).hasMessageContaining("JTA");
      assertThatThrownBy(() -> handle.setAutoCommit(true)).hasMessageContaining("JTA");
    }
    transaction().rollback();
    assertThat(stored(pool, name)).isFalse();
  }

  // Arquillian runs all cases of a parameterized test for each of them, so slow ones loop.
  @Test
  void afterATimeoutEveryCallFailsAndNothingIsStored() throws Exception {
    for (String pool : List.of("h2", "pg", "pgxa")) {
      goOnAfterATimeout(pool);
    }
  }

  private static void goOnAfterATimeout(String pool) throws Exception {
    DataSource source = pool(pool);
    String late = newName();
    UserTransaction transaction = transaction();
    transaction.setTransactionTimeout(2);
    transaction.begin();
    try (Connection handle = source.getConnection();
        PreparedStatement insert = handle.prepareStatement(insertOf(late))) {
      String early = insert(pool);
      await()
          .pollInSameThread()
          .atMost(PATIENCE)
          .until(() -> transaction.getStatus() != Status.STATUS_ACTIVE);

      assertThatThrownBy(insert::executeUpdate).isInstanceOf(SQLException.class);
      assertThatThrownBy(() -> insert(source)).hasMessageContaining("timed out");
      assertThatThrownBy(transaction::commit).isInstanceOf(RollbackException.class);
      assertThat(stored(pool, early)).isFalse();
      assertThat(stored(pool, late)).isFalse();
    }
  }

  @Test
  void aTimeoutDuringAStatementWins() throws Exception {
    timeOutDuringAStatement("pg", 2.5);
    // GlassFish looks at the timeouts of XA transactions only every ten seconds.
    timeOutDuringAStatement(
        "pgxa", System.getProperty("com.sun.aas.installRoot") == null ? 2.5 : 13);
  }

  private static void timeOutDuringAStatement(String pool, double seconds) throws Exception {
    String name = newName();
    transaction().setTransactionTimeout(1);
    transaction().begin();
    // Only some servers interrupt the statement.
    Throwable unused =
        catchThrowable(
            () ->
                run(
                    pool(pool),
                    "insert into notes select '" + name + "' from pg_sleep(" + seconds + ")"));
    assertThatThrownBy(transaction()::commit).isInstanceOf(RollbackException.class);
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .until(
            () ->
                run(
                    pool(pool),
                    "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"),
            "0"::equals);
    assertThat(stored(pool, name)).isFalse();
  }

  @OnPostgres
  void aCommitAfterASwallowedErrorIsReportedAsARollback(String pool) throws Exception {
    transaction().begin();
    String name = insert(pool);
    assertThatThrownBy(() -> run(pool(pool), "select 1 / 0")).isInstanceOf(SQLException.class);
    assertThatThrownBy(transaction()::commit).isInstanceOf(RollbackException.class);
    assertThat(stored(pool, name)).isFalse();
  }

  @OnPostgres
  void aCommitThatTheDatabaseRefusesFails(String pool) throws Exception {
    transaction().begin();
    String name = insert(pool);
    run(pool(pool), "insert into checked_late values (1), (1)");
    // Which exception reports a failed one-phase commit is the server's choice.
    assertThatThrownBy(transaction()::commit).isNotNull();
    assertThat(stored(pool, name)).isFalse();
  }

  @OnPostgres
  void aTransactionThatLostItsConnectionNeverGoesOnWithAnother(String pool) throws Exception {
    transaction().begin();
    String name = insert(pool);
    assertThatThrownBy(() -> run(pool(pool), "select pg_terminate_backend(pg_backend_pid())"))
        .isInstanceOf(SQLException.class);
    assertThatThrownBy(() -> insert(pool)).isInstanceOf(SQLException.class);
    assertThatThrownBy(transaction()::commit).isInstanceOf(RollbackException.class);
    assertThat(stored(pool, name)).isFalse();
  }

  @Test
  void jpaAndJdbcShareTheTransaction() throws Exception {
    String kept = newName();
    String late = newName();
    String dropped = newName();
    assertThat(beans().persist(kept)).isEqualTo("1");
    beans().persistLate(late);
    transaction().begin();
    beans().persist(dropped);
    transaction().rollback();

    assertThat(stored("pg", kept)).isTrue();
    assertThat(beans().exists(late)).isTrue();
    assertThat(beans().exists(dropped)).isFalse();
  }

  @Test
  void jtaFalseKeepsAPoolOutOfTheTransaction() throws Exception {
    transaction().begin();
    String name = insert("apart");
    transaction().rollback();
    assertThat(stored("apart", name)).isTrue();
  }

  @Test
  void requiresNewOnAFullPoolTimesOutAndNamesTheHolder() throws Exception {
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(() -> !stored("single", "x"));
    transaction().begin();
    insert("single");
    assertThatThrownBy(() -> beans().requiresNew(() -> insert("single")))
        .isInstanceOf(SQLTransientConnectionException.class)
        .hasMessageContaining(Thread.currentThread().getName());
    transaction().commit();
  }

  @Test
  void twoDatabasesCommitOrRollBackAsOne() throws Exception {
    transaction().begin();
    String first = insert("pgxa");
    String second = insert("h2xa");
    transaction().commit();
    assertThat(stored("pgxa", first)).isTrue();
    assertThat(stored("h2xa", second)).isTrue();

    transaction().begin();
    String dropped = insert("h2xa");
    run(pool("pgxa"), "insert into checked_late values (1), (1)");
    assertThatThrownBy(transaction()::commit).isInstanceOf(RollbackException.class);
    assertThat(stored("h2xa", dropped)).isFalse();
    assertThat(
            run(
                pool("pg"),
                "select count(*) from pg_prepared_xacts where database = current_database()"))
        .isEqualTo("0");
  }

  @Test
  void aSwallowedErrorInOneDatabaseRollsBackTheOther() throws Exception {
    transaction().begin();
    String name = insert("h2xa");
    insert("pgxa");
    assertThatThrownBy(() -> run(pool("pgxa"), "select 1 / 0")).isInstanceOf(SQLException.class);
    assertThatThrownBy(transaction()::commit)
        .isInstanceOf(RollbackException.class)
        .hasStackTraceContaining("division by zero");
    assertThat(stored("h2xa", name)).isFalse();
  }

  @Test
  void aSwallowedErrorThatHasCostNoWriteLetsTheOtherDatabaseCommit() throws Exception {
    transaction().begin();
    String name = insert("h2xa");
    assertThatThrownBy(() -> run(pool("pgxa"), "select 1 / 0")).isInstanceOf(SQLException.class);
    transaction().commit();
    assertThat(stored("h2xa", name)).isTrue();
  }

  @Test
  void twoPoolsThatCannotPrepareAreRefusedWithTheWayToXa() throws Exception {
    transaction().begin();
    insert("pg");
    assertThatThrownBy(() -> insert("h2"))
        .hasMessageContainingAll("\"pg\"", "\"h2\"", "XADataSource");
  }

  /** Servers differ in whether they commit the one-phase resource last or refuse the mix. */
  @Test
  void aPoolThatCannotPrepareBesideOneThatCanIsAllOrNothing() throws Exception {
    transaction().begin();
    String first = insert("pg");
    String second = insert("h2xa");
    boolean committed = catchThrowable(transaction()::commit) == null;
    assertThat(stored("pg", first)).isEqualTo(committed);
    assertThat(stored("h2xa", second)).isEqualTo(committed);
  }

  @Test
  void redisWritesWaitForTheCommit() throws Exception {
    RedisTemplate<String, String> redis =
        Sql.<RedisConnectionFactory>lookUp("redis/cache").template();
    String kept = newName();
    String dropped = newName();
    transaction().begin();
    insert("pg");
    redis.opsForValue().set(kept, "yes");
    assertThat(redis.immediate().hasKey(kept)).isFalse();
    transaction().commit();
    transaction().begin();
    redis.opsForValue().set(dropped, "no");
    transaction().rollback();

    assertThat(redis.opsForValue().get(kept)).isEqualTo("yes");
    assertThat(redis.hasKey(dropped)).isFalse();
  }

  private static Beans beans() {
    return Sql.lookUp("java:module/Beans");
  }
}
