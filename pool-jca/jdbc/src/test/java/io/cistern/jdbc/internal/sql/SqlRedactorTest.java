package io.cistern.jdbc.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.dialect.Dialects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlRedactorTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      postgresql | select pg_sleep(14)                            | select pg_sleep(?)
      postgresql | select t1.a2 from "T 3" t1 where b = 'it''s'   | select t1.a2 from "T 3" t1 where b = ?
      postgresql | values (-1.5e-3, 0xFF, 1_000, .25, 7::int)     | values (-?, ?, ?, .?, ?::int)
      postgresql | select $1, ?, $tag$ secret $tag$, E'secret'    | select $1, ?, ?, ?
      postgresql | select /* secret */ a -- secret                | select a
      postgresql | select 'secret                                 | select ? ...
      postgresql | values ('O'Brien', 'secret')                   | values (? ...
      postgresql | values ('O'Brien', 'secret', 'D'Arcy')         | values (? ...
      postgresql | values ('dogs' bowl', ' secret ')              | values (? ...
      postgresql | select "a\\"secret"                            | select ? ...
      postgresql | select `it's`, ' secret'                       | select ? ...
      postgresql | select ‘secret’                                | select ? ...
      postgresql | select $12, a[1:42], "a""b"                    | select $12, a[?:?], "a""b"
      postgresql | set app.token = secret; update t set a = b     | set app.token = ?; update t set a = b
      postgresql | alter role ann set app.token to "secret"       | alter role ann set app.token to ?
      postgresql | select password from users                     | select password from users
      postgresql | create table users (password text)             | create table users (password text)
      h2         | select json_object('pin':4242)                 | select json_object(?:?)
      h2         | select e'a\\'secret'                           | select e? ...
      hsqldb     | create user ann password secret                | create user ann password ? ...
      sqlserver  | select $42.5                                   | select $?
      sqlite     | select a from t where b = "secret"             | select a from t where b = ?
      unknown    | select a # secret                              | select a ? ...
      unknown    | select a // secret                             | select a ? ...
      mariadb    | select /* a /* b */ secret */ 1                | select ? ...
      postgresql | select 'a\\', 'secret'                         | select ? ...
      postgresql | alter role ann password 'secret'               | alter role ann password ?
      mariadb    | select `a 1` from t where b = "secret" # more  | select `a 1` from t where b = ?
      mariadb    | select 'a\\' secret', 2                        | select ? ...
      mariadb    | select x'5ec2e7', @a := 5                      | select x?, @a := ?
      unknown    | select q'[it's secret]' from dual              | select q? ...
      unknown    | alter user ann identified by secret            | alter user ann identified by ? ...
      """)
  void valuesAndCommentsNeverShow(String database, String sql, String shown) {
    assertThat(redact(database, sql)).isEqualTo(shown);
  }

  @Test
  void aQuotingThatTheDatabaseIsNotKnownToHaveHidesItsValueToo() {
    assertThat(redact("unknown", "select $$ secret $$, $a$ secret $a$")).doesNotContain("secret");
    assertThat(redact("unknown", "select $a$ secret $a$")).doesNotContain("secret");
  }

  @Test
  void aLongTextIsCutEvenInsideALiteral() {
    assertThat(redact("postgresql", "select '" + "secret ".repeat(100_000) + "'"))
        .isEqualTo("select ? ...");
    assertThat(redact("postgresql", "select " + "a, ".repeat(100_000))).hasSize(2004);
  }

  private static String redact(String database, String sql) {
    return SqlRedactor.withoutLiterals(
        sql, Dialects.of("jdbc:" + database + "://h/d", null).syntax());
  }
}
