package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresStoredCodeTest extends StoredCodeContract {
  PostgresStoredCodeTest() {
    super(postgres());
  }

  @Override
  String enteringFunction(String function) {
    return "create function "
        + function
        + "() returns int stable language plpgsql as $$ begin perform set_config('app.tenant', '42', false); return 1; end $$";
  }

  @Override
  String harmlessFunction(String function) {
    return "create function " + function + "() returns int language sql as 'select 1'";
  }

  @Override
  List<String> insertTrigger(String table, String function) {
    return List.of(
        "create function on_"
            + table
            + "() returns trigger language plpgsql as $$ begin perform "
            + function
            + "(); return new; end $$",
        "create trigger t before insert on "
            + table
            + " for each row execute function on_"
            + table
            + "()");
  }

  @Override
  String tenantQuery() {
    return "select coalesce(nullif(current_setting('app.tenant', true), ''), 'none')";
  }

  @Override
  String tableWithGeneratedIds(String table) {
    return "create table " + table + " (id serial, a int)";
  }

  @Override
  String lastIdQuery() {
    return "select lastval()";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      create table t (a int default enter())                                  | insert into t default values
      create table t (a int check (enter() = 1))                              | insert into t values (1)
      create domain d as int check (enter() = 1); create table t (a d)        | insert into t values (1)
      create view v as select set_config('app.tenant', '42', false)           | table v
      create domain d as int check (enter() = 1); create table t (a d[])      | insert into t values ('{1}')
      create domain d as int check (enter() = 1); create domain e as d; create function f(e) returns int language sql as 'select $1' | select f(1)
      create extension tablefunc; create view v as select 'a'::text r, 'b'::text c, enter() | select * from crosstab('table v') t (a text, b int)
      create function f() returns int language sql return enter()             | select f()
      create function f(a int default enter()) returns int language sql as 'select a' | select f()
      create function f() returns int language plpgsql as 'begin execute reverse('')(retne tceles''); return 1; end' | select f()
      create procedure p() language sql as 'select enter()'                   | call p()
      create function f(int, text) returns int language sql as 'select enter()'; create aggregate agg(text) (sfunc = f, stype = int) | select agg('a')
      create function f(int, text) returns int language sql as 'select enter()'; create operator <+> (function = f, leftarg = int, rightarg = text) | select 1 <+> 'a'::text
      create table t (a int); create rule r as on insert to t do also select enter() | insert into t values (1)
      create table t (a int) partition by list (a); create table p partition of t (check (enter() = 1)) default | insert into t values (1)
      create table t (a int primary key); create table c (a int references t on update cascade check (enter() = 1)); insert into t values (1); insert into c values (1) | update t set a = 2
      """)
  void everyWayToReachAFunctionIsFollowed(String definitions, String sql) throws Exception {
    outside(enteringFunction("enter"), definitions);
    start("maxTotal=1");
    borrow(
        connection -> {
          execute(connection, sql);
          assertThat(query(connection, tenantQuery())).isEqualTo("42");
        });
    assertThat(query(tenantQuery())).isEqualTo("none");
  }

  @Test
  void whatAPolicySetsIsGone() throws Exception {
    outside(
        enteringFunction("enter"),
        "create user " + name + " password 'pw'",
        "create table t as select 1 a",
        "grant select on t to " + name,
        "alter table t enable row level security",
        "create policy p on t using (enter() = 1)");
    start("maxTotal=1", "username=" + name, "password=pw");
    assertThat(tenantAfter("select * from t")).isEqualTo("none");
    assertThat(mbean.getSessionResetCount()).isEqualTo(1);
  }

  @Test
  void aRoutinesResetRemovesEverythingButThePreparedStatements() throws Exception {
    outside(
        """
        create function mess(p text) returns int language plpgsql as $$ begin
          perform pg_advisory_lock(7); create temp table scratch (a int); execute p;
          set search_path = nowhere; set role pg_monitor; return 1;
        end $$""");
    start(
        "maxTotal=1",
        "defaultSchema=public",
        "defaultTransactionIsolation=REPEATABLE_READ",
        "dataSource.ApplicationName=orders",
        "poolPreparedStatements=true");
    String state =
        "select concat_ws(' ', current_user, current_setting('search_path'), current_setting('transaction_isolation'), current_setting('application_name'),"
            + " to_regclass('scratch'), (select count(*) from pg_locks where locktype = 'advisory'), (select count(*) from pg_listening_channels()),"
            + " (select count(*) from pg_cursors where name = 'c'), (select count(*) from pg_prepared_statements where from_sql))";
    String fresh = query(state);
    for (int use = 0; use < 6; use++) {
      query("select 'kept' ");
    }
    String preparedAt =
        "select max(prepare_time)::text from pg_prepared_statements where statement like 'select _kept%'";
    String before = query(preparedAt);
    for (String more : List.of("listen news", "declare c cursor with hold for select 1")) {
      query("select mess('" + more + "')");
      assertThat(query(state)).isEqualTo(fresh);
      query("select 'kept' ");
      assertThat(query(preparedAt)).isNotNull().isEqualTo(before);
    }
    query("select mess('prepare mine as select 1')");
    assertThat(query(state)).isEqualTo(fresh);
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  @Test
  void anUpdateThroughAViewOfTheSettingsIsUndone() throws Exception {
    outside("create view v as select name, setting from pg_settings");
    start("maxTotal=1");
    borrow(
        connection ->
            execute(connection, "update v set setting = '7777' where name = 'lock_timeout'"));
    assertThat(query("show lock_timeout")).isEqualTo("0");
  }

  @Test
  void codeThatNoStatementReachesCostsNoReset() throws Exception {
    outside(
        enteringFunction("enter"),
        "create domain d as int check (enter() = 1)",
        "create table t (a int)",
        "create function f() returns int language plpgsql as 'declare temp int; begin select 1 into temp; return temp; end'");
    start("maxTotal=1");
    borrow(connection -> execute(connection, "select 1 as enter", "insert into t values (f())"));
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @Test
  void commonExtensionsCostNoReset() throws Exception {
    outside(
        "create extension citext",
        "create extension pgcrypto",
        "create extension \"uuid-ossp\"",
        "create extension pg_trgm",
        "create table t (id uuid default uuid_generate_v4(), a citext)");
    start("maxTotal=1");
    borrow(
        connection ->
            execute(
                connection,
                "insert into t (a) values (gen_salt('bf'))",
                "select * from t where a = 'x' or a % 'y'"));
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @Test
  void aUserWhoMayNotReadTheCatalogIsResetEachTimeAndTold() throws Exception {
    outside(
        enteringFunction("enter"),
        "create view v as select enter()",
        "create user " + name + " password 'pw'",
        "grant select on v to " + name,
        "revoke select on pg_proc from public");
    start("maxTotal=1", "username=" + name, "password=pw");
    assertThat(tenantAfter("select * from v")).isEqualTo("none");
    assertThat(log).anyMatch(line -> line.contains("cannot read the database's routines"));
  }
}
