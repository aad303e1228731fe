package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * State that routines, triggers and views leave. Each test has a new database and one connection.
 */
abstract class StoredCodeContract extends PoolFixture {
  final String name = "d" + Long.toHexString(ThreadLocalRandom.current().nextLong());

  StoredCodeContract(Database database) {
    super(database);
    database.execute("create database " + name);
  }

  /** Creates a function without arguments that sets the tenant to 42 and returns 1. */
  abstract String enteringFunction(String function);

  /** Creates a function of the same kind that sets nothing. */
  abstract String harmlessFunction(String function);

  /** Creates a trigger that calls the function for each row that is inserted into the table. */
  abstract List<String> insertTrigger(String table, String function);

  /** Gives "none" if there is no tenant. */
  abstract String tenantQuery();

  abstract String tableWithGeneratedIds(String table);

  /** Gives 0, or fails, in a new session. */
  abstract String lastIdQuery();

  @AfterEach
  final void dropDatabase() {
    pool.close();
    relay.close();
    eventually(
        () ->
            assertThatCode(() -> database.execute("drop database " + name))
                .doesNotThrowAnyException());
  }

  @Override
  String url() {
    return database.url(relay.port(), name);
  }

  /** Runs statements behind the pool's back. */
  final void outside(String... sql) throws SQLException {
    try (Connection connection =
        DriverManager.getConnection(
            database.url(database.port(), name), database.username(), database.password())) {
      execute(connection, sql);
    }
  }

  final String tenantAfter(String sql) throws Exception {
    borrow(connection -> execute(connection, sql));
    return query(tenantQuery());
  }

  @Test
  void whatAFunctionATriggerOrAViewSetsIsGone() throws Exception {
    outside(
        enteringFunction("enter"),
        "create table audited (a int)",
        "create view entering as select enter() a");
    outside(insertTrigger("audited", "enter").toArray(String[]::new));
    start("maxTotal=1");
    for (String sql :
        List.of("select enter()", "select * from entering", "insert into audited values (1)")) {
      borrow(
          connection -> {
            execute(connection, sql);
            assertThat(query(connection, tenantQuery())).isEqualTo("42");
          });
      assertThat(query(tenantQuery())).as(sql).isEqualTo("none");
    }
    query("select count(*) from audited");
    assertThat(List.of(mbean.getCreatedCount(), mbean.getSessionResetCount()))
        .containsExactly(1L, 3L);
  }

  @Test
  void aRoutineThatIsNewToThePoolCountsFromItsFirstCall() throws Exception {
    start("maxTotal=1", "validateAfterIdleMillis=60000");
    assertThatThrownBy(() -> query("select expected()")).isInstanceOf(SQLException.class);
    outside(enteringFunction("fresh"), enteringFunction("expected"));
    assertThat(tenantAfter("select expected()")).isEqualTo("none");
    outside(enteringFunction("fresher"));
    assertThat(tenantAfter("select fresher()")).isEqualTo("none");
  }

  @Test
  void aChangeThroughThePoolCountsAtOnce() throws Exception {
    outside(harmlessFunction("changing"));
    start("maxTotal=2", "validateAfterIdleMillis=60000");
    try (Connection definer = pool.getConnection()) {
      assertThat(tenantAfter("select changing()")).isEqualTo("none");
      execute(definer, "drop function changing", enteringFunction("changing"));
      assertThat(tenantAfter("select changing()")).isEqualTo("none");
    }
  }

  @Test
  void aRoutineThatIsGoneAgainBeforeTheReturnLeavesNothing() throws Exception {
    start("maxTotal=1");
    borrow(
        connection ->
            execute(
                connection, enteringFunction("brief"), "select brief()", "drop function brief"));
    assertThat(query(tenantQuery())).isEqualTo("none");
  }

  @Test
  void aChangeOutsideThePoolIsNoticedWhileThePoolIsBusy() throws Exception {
    outside(enteringFunction("enter"), "create table audited (a int)");
    start("maxTotal=1", "validateAfterIdleMillis=60000");
    assertThat(tenantAfter("insert into audited values (1)")).isEqualTo("none");
    outside(insertTrigger("audited", "enter").toArray(String[]::new));
    eventually(() -> assertThat(tenantAfter("insert into audited values (1)")).isEqualTo("none"));
    assertThat(tenantAfter("insert into audited values (1)")).isEqualTo("none");
  }

  @Test
  void harmlessRoutinesAndGeneratedIdsCostNoRoundTrip() throws Exception {
    outside(
        harmlessFunction("harmless"), tableWithGeneratedIds("notes"), enteringFunction("unused"));
    outside(insertTrigger("notes", "harmless").toArray(String[]::new));
    start("maxTotal=1", "validateAfterIdleMillis=60000");
    Work request = connection -> execute(connection, "insert into notes (a) values (harmless())");
    borrow(request);
    // One of several tries is sure to miss the pool's periodic look at the catalog.
    eventually(
        () -> {
          long before = relay.roundTrips();
          for (int round = 0; round < 10; round++) {
            borrow(request);
          }
          assertThat(relay.roundTrips() - before).isEqualTo(10);
        });
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @Test
  void theLastGeneratedIdIsOnlyEverTheBorrowersOwn() throws Exception {
    outside(tableWithGeneratedIds("notes"), "create table plain (a int)");
    start("maxTotal=1");
    Work insert = connection -> execute(connection, "insert into notes (a) values (1)");
    borrow(insert);
    borrow(
        connection -> {
          execute(connection, "insert into plain values (1)");
          assertThat(lastId(connection)).as("at the pool's first read").isEqualTo("0");
        });
    borrow(
        connection -> {
          insert.run(connection);
          assertThat(lastId(connection)).isEqualTo("2");
        });
    borrow(connection -> assertThat(lastId(connection)).isEqualTo("0"));
    borrow(insert);
    borrow(
        connection -> {
          execute(connection, "insert into notes values (100, 1)");
          assertThat(lastId(connection)).isEqualTo("0");
        });
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  private String lastId(Connection connection) {
    try {
      return query(connection, lastIdQuery());
    } catch (SQLException e) {
      assertThat(e.getMessage()).contains("not yet defined");
      return "0";
    }
  }
}
