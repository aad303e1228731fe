package io.cistern.jdbc.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.dialect.Dialects;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the SQL of SQL Server, Oracle and Db2 is read. */
class VendorSqlTest {
  private static Syntax syntax(String database) {
    return Dialects.of("jdbc:" + database + ":", null).syntax();
  }

  private static int classify(String database, String sql) {
    return SqlClassifier.classify(sql, syntax(database));
  }

  private static String cost(int effects) {
    return (effects & Effect.LASTING) != 0
        ? "replace"
        : (effects & Effect.SESSION) != 0
            ? "reset"
            : (effects & Effect.ROUTINE_STATE) != 0 ? "free reset" : "nothing";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      nothing    | declare @a int = 1 set @a += 1 select @a
      nothing    | declare @t table (a int) insert @t values (1) select a from @t
      nothing    | if exists (select 1 from t) update t set a = 1 else insert t values (1)
      nothing    | update x set x.a = 1, b = 2 from t x
      nothing    | update t set a /* c */ += 1
      nothing    | update t set [nocount] = 1
      nothing    | update t set notes.write('x', 0, 1)
      nothing    | select a from t option (use hint ('DISABLE_OPTIMIZER_ROWGOAL'), merge join)
      nothing    | select [set nocount on], [a]] use b], N'it''s; use b', '\\' from t with (updlock)
      nothing    | select a#b, @use, temp, start, lock, call from master.dbo.t
      nothing    | select 1 /* /* */ set rowcount 1 */
      nothing    | merge into t using u on t.a = u.a when matched then update set a = 1;
      nothing    | alter table t add foreign key (a) references u on delete set null on update set default
      nothing    | create or alter procedure p with execute as owner as set nocount on select 1 into #t
      free reset | SET NOCOUNT ON
      free reset | update t set a=1 SET ROWCOUNT 1
      free reset | update t set a=1set rowcount @n select 1
      free reset | update statistics t set lock_timeout -1
      free reset | select [it's] from t set context_info 0x01
      free reset | select 'a\\' set dateformat dmy --'
      free reset | exec sp_executesql N'select 1'
      free reset | select 1 exec('select 2')
      free reset | {? = call dbo.enter(?)}
      free reset | enter 42
      free reset | [dbo].[enter] 42
      free reset | drop procedure p set nocount on
      reset      | select 1 set transaction isolation level serializable
      reset      | select 1 use other
      reset      | select 1 into #1
      reset      | select 1 into [#t]
      reset      | create table ##commit (a int)
      reset      | declare c cursor for select 1
      reset      | select 1 open symmetric key k decryption by password = 'x'
      reset      | exec sp_getapplock 'a', 'Exclusive', 'Session'
      reset      | select 1 dbcc traceon (1204)
      replace    | select 1 EXECUTE AS USER = 'other'
      replace    | exec sys.sp_setapprole 'role', 'password'
      replace    | setuser 'other'
      """)
  void aBatchOfTransactSqlIsReadWithoutItsSemicolons(String cost, String sql) {
    assertThat(cost(classify("sqlserver", sql))).isEqualTo(cost);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      sqlserver | true  | update t set a = 1 COMMIT
      sqlserver | true  | update t set a = 1 BEGIN TRAN
      sqlserver | true  | select 1 begin distributed transaction
      sqlserver | true  | if @@trancount > 0 rollback tran
      sqlserver | true  | rollback tran select 1
      sqlserver | true  | set nocount, implicit_transactions off
      sqlserver | false | set implicit_transactions on
      sqlserver | false | begin update t set a = 1 end
      sqlserver | false | begin tran update t set a = 1 commit
      sqlserver | false | save tran halfway rollback tran halfway
      sqlserver | false | begin try insert t values (1) end try begin catch rollback; throw end catch
      sqlserver | false | create procedure p as begin tran
      sqlserver | false | select [commit] from #commit
      oracle    | true  | commit
      oracle    | true  | begin update t set a = 1; commit; end;
      oracle    | false | declare pragma autonomous_transaction; begin log(1); commit; end;
      oracle    | false | begin p(); exception when others then rollback; end;
      oracle    | false | create or replace procedure p is n number; begin null; commit; end;
      oracle    | false | select q'[it's; commit]' from dual
      db2       | true  | rollback
      db2       | false | begin declare global temporary table t (a int) on commit preserve rows; end
      """)
  void whatWouldEndAJtaTransactionIsKnown(String database, boolean ends, String sql) {
    assertThat((classify(database, sql) & Effect.END) != 0).isEqualTo(ends);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      oracle | nothing | BEGIN p(?); END;
      oracle | nothing | <<outer>> declare n number; begin select 1 into n from dual; update t set a = n; end;
      oracle | nothing | select q'[it's dbms_session]', nq'!it's dbms_session!', serial# from dual
      oracle | nothing | select cast(multiset(select 1 from dual) as list), set(a) from t
      oracle | nothing | set transaction read only
      oracle | nothing | set constraints all deferred
      oracle | nothing | lock table t in exclusive mode
      oracle | reset   | begin x := q'[it's]'; dbms_session.set_identifier('a'); end;
      oracle | reset   | select '\\', dbms_session.unique_session_id from dual --'
      oracle | reset   | alter session set nls_date_format = 'YYYY' time_zone = '+01:00'
      oracle | reset   | ALTER SESSION SET CURRENT_SCHEMA = acme
      oracle | reset   | set role all
      oracle | reset   | begin execute immediate ?; end;
      oracle | reset   | begin dbms_lock.sleep(1); end;
      oracle | replace | alter session set nls_sort = binary optimizer_mode = first_rows
      oracle | replace | alter session set events '10046 trace name context forever'
      oracle | replace | alter session enable parallel dml
      oracle | replace | begin execute immediate q'[alter session set sql_trace = true]'; end;
      oracle | replace | begin ? := dbms_lock.request(1); end;
      oracle | replace | {? = call DBMS_LOCK.REQUEST(?, ?)}
      oracle | replace | select sys.dbms_lock . request(1) from dual
      oracle | replace | begin ? := "DBMS_LOCK"."REQUEST"(1); end;
      oracle | nothing | select request, t.request from t
      oracle | reset   | begin utl_http.set_proxy(?); end;
      oracle | reset   | select utl_http.request(?) from dual
      oracle | replace | begin dbms_session.set_edition_deferred('next'); end;
      oracle | replace | begin dbms_monitor.session_trace_enable; end;
      oracle | replace | {call dbms_flashback_archive.enable_at_valid_time('CURRENT')}
      oracle | replace | {call dbms_flashback.enable_at_time(?)}
      db2    | nothing | select a from t for read only with rs use and keep update locks
      db2    | nothing | select id from final table (insert into t values (1))
      db2    | nothing | begin atomic declare n int; set n = 1; update t set a = n; end
      db2    | nothing | values next value for s
      db2    | reset   | set current schema acme
      db2    | reset   | begin set current path = acme; end
      db2    | reset   | declare global temporary table session.t (a int) on commit preserve rows
      db2    | reset   | call sysproc.wlm_set_client_info(?, null, null, null, null)
      """)
  void onlyWhatNothingUndoesCostsAConnection(String database, String cost, String sql) {
    assertThat(cost(classify(database, sql))).isEqualTo(cost);
  }

  @Test
  void aLockIsNoWriteAndOraclesOutlastsAutocommit() {
    assertThat(classify("db2", "select a from t with rs use and keep update locks") & Effect.WRITE)
        .isZero();
    assertThat(
            classify("oracle", "select a from t for update") & (Effect.WRITE | Effect.TRANSACTION))
        .isEqualTo(Effect.TRANSACTION);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      false | create procedure p() begin declare n int; set n = 1; update t set a = n; end
      true  | create procedure p() begin set tenant = 42; end
      true  | create procedure p() begin insert into scratch values (1); end
      true  | create procedure p(s varchar(99)) begin execute immediate s; end
      true  | create procedure p() begin declare global temporary table t (a int); end
      """)
  void aDb2RoutineLeavesStateInGlobalVariablesAndTemporaryTables(boolean leaves, String body) {
    Syntax db2 = syntax("db2");
    StoredCode.Builder code = new StoredCode.Builder(db2, true);
    code.onUse("TENANT", null);
    code.onWrite("SCRATCH", null);
    code.routine("P", body);
    int effects = code.build().effectsOf(SqlClassifier.parse("call p()", db2, true), name -> true);
    assertThat((effects & Effect.ROUTINE_STATE) != 0).isEqualTo(leaves);
  }

  @Test
  void aTransactSqlVariableStaysInOneBatchWithItsUses() {
    assertThat(SqlScript.split("set nocount on; declare @a int; set @a = 1", syntax("sqlserver")))
        .containsExactly("set nocount on", "declare @a int; set @a = 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sqlserver", "oracle", "db2"})
  void anyTextIsReadToItsEndInLinearTime(String database) {
    List<String> parts =
        List.of(
            "[",
            "]",
            "]]",
            "q'",
            "nq'",
            "'",
            "\"",
            "#",
            "@",
            "/*",
            "*/",
            "--",
            "\n",
            ";",
            "(",
            " ",
            "=",
            "<",
            "set ",
            "begin ",
            "declare ",
            "alter session ",
            "execute immediate ",
            "😀");
    Random random = new Random(1);
    for (int round = 0; round < 5000; round++) {
      StringBuilder noise = new StringBuilder();
      random.ints(random.nextInt(12), 0, parts.size()).forEach(i -> noise.append(parts.get(i)));
      assertThat(cost(classify(database, "set role r;" + noise))).isNotEqualTo("nothing");
      SqlClassifier.parse(noise.toString(), syntax(database), true);
    }
    for (String unit : List.of("[a]", "[]]]", "q'[a]'", "a#", "set a=1 ")) {
      assertThat(cost(classify(database, "select " + unit.repeat(200_000) + ";set role r")))
          .isNotEqualTo("nothing");
    }
  }
}
