package io.cistern.jdbc.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.sql.SqlClassifierTest.Family;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoredCodeTest {
  private static final int STATE = Effect.SESSION | Effect.ROUTINE_STATE | Effect.LASTING;

  private static int effects(StoredCode.Builder code, Family family, String sql) {
    return code.build().effectsOf(SqlClassifier.parse(sql, family.syntax, true), name -> false);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      POSTGRESQL | none    | begin update t set a = case when b then 1 else 2 end; return 1; end
      POSTGRESQL | none    | begin insert into t values (1) on conflict (a) do update set a = 2; end
      POSTGRESQL | none    | begin insert into t values (1) on conflict do nothing; end
      POSTGRESQL | none    | declare load int; start date; begin load := 1; new.reset := true; end
      POSTGRESQL | none    | begin set local role r; perform set_config('a.b', case when c then 'x' end, true); end
      POSTGRESQL | none    | begin raise notice 'execute; set x = 1'; perform pg_advisory_xact_lock(1); end
      POSTGRESQL | routine | select set_config('a.b', $1, false)
      POSTGRESQL | routine | begin if a then set role r; end if; end
      POSTGRESQL | routine | begin if a then null; else reset all; end if; end
      POSTGRESQL | routine | begin for r in select * from t for update loop set search_path = x; end loop; end
      POSTGRESQL | routine | begin null; exception when others then set local.tenant = 1; end
      POSTGRESQL | routine | begin return query execute q; end
      POSTGRESQL | routine | begin for r in execute q loop null; end loop; end
      POSTGRESQL | routine | begin do $x$ begin null; end $x$; end
      POSTGRESQL | routine | begin create temp table x (a int); end
      POSTGRESQL | routine | begin listen news; end
      POSTGRESQL | routine | begin perform pg_advisory_lock(1); end
      POSTGRESQL | lasting | begin perform setseed(0.5); end
      MYSQL      | none    | begin declare n int; set n = 1, role = 2; select a into n from t; set new.a = @who; end
      MYSQL      | none    | begin declare v char(1) character set utf8; update t set sql_mode = 1; end
      MYSQL      | none    | begin signal sqlstate '45000' set message_text = 'no'; end
      MYSQL      | routine | set @a = 1
      MYSQL      | routine | begin set n = case when a then 1 else 2 end, @b = repeat('x', 2); end
      MYSQL      | routine | begin select 1, 2 into n, @b; end
      MYSQL      | routine | return @a := 1
      MYSQL      | routine | begin declare exit handler for sqlexception set @failed = 1; end
      MYSQL      | routine | begin while n < 1 do get diagnostics @n = number; end while; end
      MYSQL      | routine | begin do get_lock('a', 0); end
      MYSQL      | session | begin if a then set sql_mode = ''; end if; end
      MYSQL      | session | begin set n = 1, @@time_zone = '+01:00'; end
      MYSQL      | session | again: loop set session x = 1; end loop
      MYSQL      | session | begin set @'a b' = 1; end
      MYSQL      | session | begin create temporary table x (a int); end
      MYSQL      | session | begin prepare s from @q; end
      MYSQL      | session | begin select 'it's', 'it's'; end
      """)
  void aBodyLeavesStateOnlyIfItSaysSo(Family family, String kind, String body) {
    StoredCode.Builder code = new StoredCode.Builder(family.syntax, true);
    code.settings(List.of("sql_mode"));
    code.routine("f", body);
    int effects = effects(code, family, "select F(1)");
    assertThat(
            (effects & Effect.LASTING) != 0
                ? "lasting"
                : (effects & Effect.SESSION) != 0
                    ? "session"
                    : (effects & STATE) != 0 ? "routine" : "none")
        .isEqualTo(kind);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      true  | select outer_call()
      true  | select * from "Calling_View"
      true  | insert into audited values (1)
      true  | update plain_view set a = 1
      true  | select writer()
      true  | select unreadable()
      false | select * from audited
      false | select * from plain_view
      false | select reader()
      false | select 'enter()' from t
      """)
  void stateIsFollowedThroughCallsViewsAndTriggers(boolean leavesState, String sql) {
    StoredCode.Builder code = new StoredCode.Builder(Family.POSTGRESQL.syntax, true);
    code.routine("outer_call", "select inner_call()");
    code.routine("inner_call", "select outer_call(), enter()");
    code.routine("enter", "select set_config('a.b', '1', false)");
    code.routine("unreadable", null);
    code.routine("writer", "delete from plain_view");
    code.routine("reader", "select a from plain_view");
    code.onUse("calling_view", "select outer_call()");
    code.onUse("plain_view", "select a from audited");
    code.onWrite("audited", "select enter()");
    assertThat((effects(code, Family.POSTGRESQL, sql) & STATE) != 0).isEqualTo(leavesState);
  }
}
