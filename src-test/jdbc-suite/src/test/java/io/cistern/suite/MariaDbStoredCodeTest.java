package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MariaDbStoredCodeTest extends StoredCodeContract {
  MariaDbStoredCodeTest() {
    super(mariaDb());
  }

  @Override
  String enteringFunction(String function) {
    return "create function "
        + function
        + "() returns int deterministic begin select 42 into @tenant; return 1; end";
  }

  @Override
  String harmlessFunction(String function) {
    return "create function "
        + function
        + "() returns int deterministic begin declare n int; set n = 1; return n; end";
  }

  @Override
  List<String> insertTrigger(String table, String function) {
    return List.of(
        "create trigger t before insert on "
            + table
            + " for each row set new.a = "
            + function
            + "()");
  }

  @Override
  String tenantQuery() {
    return "select coalesce(@tenant, 'none')";
  }

  @Override
  String tableWithGeneratedIds(String table) {
    return "create table " + table + " (id int auto_increment primary key, a int)";
  }

  @Override
  String lastIdQuery() {
    return "select last_insert_id()";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      do get_lock('mine', 0)                 | select is_free_lock('mine')
      set div_precision_increment = 9        | select 1 / 3
      set @@session.time_zone = '+03:00'     | select @@time_zone
      select 1, 2 into @a, @b                | select @b
      start transaction                      | select @@in_transaction
      """)
  void whatAProcedureLeavesIsGone(String body, String probe) throws Exception {
    outside("create procedure p() begin " + body + "; end");
    start("maxTotal=1");
    String fresh = query(probe);
    borrow(
        connection -> {
          execute(connection, "call p");
          assertThat(query(connection, probe)).isNotEqualTo(fresh);
        });
    assertThat(query(probe)).isEqualTo(fresh);
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  @Test
  void aRoutinesResetKeepsTheServersPreparedStatements() throws Exception {
    outside(enteringFunction("enter"));
    start("maxTotal=1", "poolPreparedStatements=true", "dataSource.useServerPrepStmts=true");
    for (int round = 0; round < 5; round++) {
      query("select enter()");
    }
    assertThat(mbean.getStatementCacheHits()).isEqualTo(4);
    assertThat(query(tenantQuery())).isEqualTo("none");
  }

  @Test
  void codeThatTheUserMayNotReadCountsAsLeavingState() throws Exception {
    outside(
        enteringFunction("enter"),
        "create table audited (a int)",
        "create view v as select enter()",
        insertTrigger("audited", "enter").get(0),
        "create user " + name + " identified by 'pw'",
        "grant select, insert, execute on " + name + ".* to " + name);
    start("maxTotal=1", "username=" + name, "password=pw");
    for (String sql :
        List.of("select enter()", "select * from v", "insert into audited values (1)")) {
      assertThat(tenantAfter(sql)).as(sql).isEqualTo("none");
    }
  }

  @Test
  void aBorrowersSettingsCannotHideARoutineFromThePool() throws Exception {
    start("maxTotal=1", "validateAfterIdleMillis=60000");
    query("select 1");
    outside(harmlessFunction("a"), enteringFunction("b"), harmlessFunction("c"));
    borrow(connection -> execute(connection, "select a()", "set sql_select_limit = 0"));
    assertThat(tenantAfter("select b()")).isEqualTo("none");
  }

  @Test
  void codeInADatabaseThatTheUserCannotSeeCountsAsLeavingState() throws Exception {
    String hidden = "h" + name;
    outside(
        "create database " + hidden,
        "create table " + hidden + ".log (a int)",
        enteringFunction(hidden + ".enter"),
        "create trigger "
            + hidden
            + ".t after insert on "
            + hidden
            + ".log for each row set @tenant = 42",
        "create table orders (a int)",
        "create trigger t after insert on orders for each row insert into "
            + hidden
            + ".log values (new.a)",
        "create view v as select " + hidden + ".enter() e",
        "create view own as select o.a from orders o",
        "create user " + name + " identified by 'pw'",
        "grant all on " + name + ".* to " + name);
    start("maxTotal=1", "username=" + name, "password=pw");
    for (String sql :
        List.of("insert into orders values (1)", "select * from v", "select * from own")) {
      assertThat(tenantAfter(sql)).as(sql).isEqualTo("none");
    }
    assertThat(mbean.getSessionResetCount()).isEqualTo(2);
  }

  @Test
  void codeThatOnlyLooksRelatedCostsNoReset() throws Exception {
    outside(
        enteringFunction("enter"),
        "create table category (a int)",
        insertTrigger("category", "enter").get(0),
        "create table item (category int)",
        "create procedure p() begin declare exit handler for sqlexception rollback; start transaction; update item set category = 2; commit; end");
    start("maxTotal=1");
    borrow(
        connection ->
            execute(
                connection,
                "insert into item (category) select a from category",
                "update item set category = 1",
                "delete from item where category = 1",
                "select 1 as enter",
                "call p()"));
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @Test
  void clearingAnIdNeverChangesTheBorrowersOwnRowCount() throws Exception {
    outside(tableWithGeneratedIds("notes"));
    start("maxTotal=1");
    List<String> answers = new ArrayList<>();
    for (int round = 0; round < 2; round++) {
      borrow(connection -> execute(connection, "insert into notes (a) values (1)"));
      borrow(
          connection -> {
            execute(connection, "update notes set a = a + 1");
            answers.add(query(connection, "select concat(row_count(), ' ', last_insert_id())"));
          });
    }
    assertThat(answers.get(0)).startsWith("1 ");
    assertThat(answers.get(1)).isEqualTo("2 0");
  }

  @Test
  void theLastValueOfASequenceIsOnlyEverTheBorrowersOwn() throws Exception {
    outside("create sequence s");
    start("maxTotal=1");
    for (int round = 1; round <= 2; round++) {
      String own = Integer.toString(round);
      borrow(connection -> execute(connection, "select next value for s"));
      assertThat(query("select lastval(s)")).isNull();
      outside("alter sequence s restart with " + round);
      borrow(
          connection -> {
            execute(connection, "select nextval(s)");
            assertThat(query(connection, "select previous value for s")).isEqualTo(own);
          });
    }
  }

  @Test
  void theLastBorrowersWarningsAndRowCountsAreGone() throws Exception {
    start("maxTotal=1");
    query("select cast('secret' as signed)");
    borrow(
        connection ->
            assertThat(connection.createStatement().executeQuery("show warnings").next())
                .isFalse());
    query("select 1 union select 2 union select 3");
    assertThat(query("select found_rows()")).isEqualTo("0");
  }
}
