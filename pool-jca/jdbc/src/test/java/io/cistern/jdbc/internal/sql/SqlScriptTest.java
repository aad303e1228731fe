package io.cistern.jdbc.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.dialect.Dialects;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlScriptTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      mariadb    | begin not atomic set @a = 1; end
      mariadb    | BEGIN NOT ATOMIC begin set @a = 1; end; set @b = case when 1 then if(1, 2, 3) end; END
      mariadb    | begin not atomic if @a then set @b = 1; else set @b = 2; end if; set @c = 1; end
      mariadb    | begin not atomic declare exit handler for sqlexception begin end; select t.end, `end` from t; end
      mariadb    | if @a is null then if @b then set @a = 1; end if; set @a = 2; end if
      mariadb    | case @a when 1 then set @b = 1; else set @b = 2; end case
      mariadb    | while @a < 3 do set @a = @a + 1; repeat set @b = 1; until 1 end repeat; end while
      mariadb    | for i in 1..3 do set @a = i; end for
      mariadb    | create procedure p() a: begin b: loop leave b; end loop b; end a
      postgresql | create function f() returns int begin atomic select 1; select case when true then 2 end; end
      sqlite     | create temp trigger t after insert on a begin delete from b; delete from c; end
      oracle     | begin if a then p(1); end if; for i in 1..2 loop p(i); end loop; end
      oracle     | declare n number; begin case n when 1 then p(n); end case; end
      """)
  void aCompoundStatementStaysWhole(String database, String compound) {
    assertThat(split(database, compound)).containsExactly(compound);
    assertThat(split(database, "select 1; " + compound + "; " + compound + ";select 2;"))
        .containsExactly("select 1", compound + ";", compound + ";", "select 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      mariadb    | begin; set @a = 1; commit
      mariadb    | xa begin 'a'; select begin, end from t; select if(1, 2, 3)
      mariadb    | create temporary table if not exists t (begin int); set @a = 1
      mariadb    | select case when 1 then 2 end for update; set @a = 1
      postgresql | begin; set a = ';'; end; do $$ begin x; end $$
      postgresql | declare c cursor with hold for select 1; begin isolation level serializable; end
      sqlite     | begin immediate; delete from a; end
      db2        | declare global temporary table t (a int); set schema a
      """)
  void otherStatementsComeOneByOne(String database, String script) {
    List<String> statements = split(database, " " + script + " ;; -- the end");
    assertThat(String.join("; ", statements)).isEqualTo(script);
    assertThat(statements).hasSize(script.replaceAll("\\$\\$.*", "").split("; ", -1).length);
  }

  private static List<String> split(String database, String script) {
    return SqlScript.split(script, Dialects.of("jdbc:" + database + ":x", null).syntax());
  }
}
