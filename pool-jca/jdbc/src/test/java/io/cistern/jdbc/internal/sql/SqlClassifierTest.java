package io.cistern.jdbc.internal.sql;

import static io.cistern.jdbc.internal.sql.Effect.LASTING;
import static io.cistern.jdbc.internal.sql.Effect.SESSION;
import static io.cistern.jdbc.internal.sql.Effect.TRANSACTION;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.dialect.Dialects;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SqlClassifierTest {
  private static final int LEAVES_STATE = SESSION | LASTING | TRANSACTION;

  /** A ~ stands where white space or a comment may. */
  private static final List<String> ORDINARY_ANYWHERE =
      List.of(
          "select~1",
          "(select~a~from~t)~union~(select~b~from~u)",
          "update~t~set~a~=~?~where~id~=~?",
          "update~t~set~(a,~b)~=~(1,~2)",
          "insert~into~temp~(a)~values~(?)",
          "delete~from~session~where~role~=~?",
          "with~x~as~(select~1)~select~*~from~x",
          "merge~into~t~using~u~on~t.id~=~u.id~when~matched~then~update~set~a~=~1",
          "select~'set x = 1; use db'~from~t",
          "select~temp,~hold,~chain,~setseed~from~weather",
          "select~a~from~t~for~update",
          "create~table~temp~(a~int)",
          "commit",
          "rollback~to~savepoint~s",
          "select~'it''s; set x'",
          "insert~into~t~values~(1)~on~conflict~(a)~do~update~set~a~=~2",
          "select~1;~select~2;");

  private static final Map<Family, List<String>> ORDINARY =
      Map.of(
          Family.POSTGRESQL,
          List.of(
              "set~local~statement_timeout~=~1",
              "set~transaction~read~only",
              "set~constraints~all~deferred",
              "select~set_config('a.b',~lower(?),~true)",
              "select~pg_advisory_xact_lock(1)",
              "select~$$;set x$$,~$a$ $$ ;set y $a$",
              "select~a~#>~b,~c~@>~d,~e::text,~f(x~:=~1)",
              "lock~table~t",
              "select~a~from~t~where~b~like~?~escape~'\\' and c = ';x'",
              "select~*~from~pg_settings",
              "declare~c~cursor~for~select~1",
              "select~E'\\';set x = ''y'''",
              "select~\"set\",~a$b$c~from~t"),
          Family.MYSQL,
          List.of(
              "select~@@version,~@a",
              "replace~into~t~set~a~=~1",
              "select~`a;set x`,~\"b;set y\"",
              "select~last_insert_id()",
              "select~1 # ;set x"),
          Family.H2,
          List.of(
              "call~next~value~for~s", "select~rand()", "select~$$;set x$$", "select~1 // ;set x"),
          Family.OTHER,
          List.of(
              "{?~=~call~f(?)}",
              "exec~p~@a~=~1",
              "select~cast(a~as~char(1)~character~set~utf8)~from~t"));

  private static final List<String> CHANGING_ANYWHERE =
      List.of(
          "set~x~=~1",
          "use~db",
          "create~temporary~table~t~(a~int)",
          "create~local~temporary~table~t~(a~int)",
          "create~or~replace~temp~view~v~as~select~1",
          "begin",
          "start~transaction",
          "commit~and~chain",
          "prepare~p~as~select~1",
          "alter~session~set~x~=~1",
          "frobnicate~everything",
          "set~role~r",
          "set~session~x~=~1");

  private static final Map<Family, List<String>> CHANGING =
      Map.of(
          Family.POSTGRESQL,
          List.of(
              "select~set_config~('a.b',~'42',~false)",
              "select~pg_catalog.\"set_config\"(?,~?,~?)",
              "select~set_config('a.b',~f(1,~true),~not~true)",
              "select~U&\"set\\005fconfig\"('a.b','1',false)",
              "select~pg_advisory_lock~(1)",
              "select~1~into~temp~t",
              "select~1~into~local~temporary~table~t",
              "create~table~pg_temp.t~(a~int)",
              "create~table~pg_temp_3.t~(a~int)",
              "update~pg_settings~set~setting~=~'1'",
              "listen~c",
              "do~$$ begin end $$",
              "execute~p",
              "declare~c~cursor~with~hold~for~select~1",
              "select~setseed(0.1)",
              "reset~all",
              "set~local.tenant~=~'42'",
              "explain~analyze~create~temp~table~t~as~select~1",
              "select~'a\\';~set~x~=~1",
              "select~'\\'';~set~x~=~1"),
          Family.MYSQL,
          List.of(
              "select~@a~:=~1",
              "select~1~into~@a",
              "select~get_lock('a',~0)",
              "/*!40101 set names latin1 */",
              "/*!99999 select */~set~@a~=~1",
              "lock~tables~t~read",
              "set~transaction~read~only",
              "call~p(@out)",
              "select~1--1;~set~@a~=~1",
              "xa~start~'x'",
              "load~data~infile~'f'~into~table~t~(@a)"),
          Family.H2,
          List.of(
              "select~set(@a,~1)",
              "call~@a~:=~1",
              "select~rand(1)",
              "create~cached~local~temporary~table~t~(a~int)",
              "execute~immediate~'set @a = 1'"),
          Family.OTHER,
          List.of(
              "select~1~into~#t",
              "select~1~set~nocount~on",
              "{call~dbms_session.set_identifier(?)}",
              "exec~sp_set_session_context~'a',~1",
              "declare~global~temporary~table~t~(a~int)",
              "select~1~use~db"));

  enum Family {
    POSTGRESQL("postgresql"),
    MYSQL("mysql"),
    H2("h2"),
    OTHER("other");

    @SuppressWarnings("ImmutableEnumChecker")
    final Syntax syntax;

    Family(String subprotocol) {
      syntax = Dialects.of("jdbc:" + subprotocol + ":", null).syntax();
    }
  }

  private static int classify(String sql, Family family) {
    return SqlClassifier.classify(sql, family.syntax);
  }

  record Case(Family syntax, String sql) {}

  @Provide
  Arbitrary<Case> ordinary() {
    return spelled(ORDINARY_ANYWHERE, ORDINARY);
  }

  @Provide
  Arbitrary<Case> changing() {
    return spelled(CHANGING_ANYWHERE, CHANGING);
  }

  private static Arbitrary<Case> spelled(List<String> anywhere, Map<Family, List<String>> own) {
    return Arbitraries.of(Family.class)
        .flatMap(
            syntax ->
                Arbitraries.of(Stream.concat(anywhere.stream(), own.get(syntax).stream()).toList())
                    .flatMap(
                        template ->
                            Arbitraries.longs()
                                .map(
                                    seed ->
                                        new Case(
                                            syntax,
                                            respell("~" + template, syntax, new Random(seed))))));
  }

  private static String respell(String template, Family syntax, Random random) {
    List<String> gaps =
        new ArrayList<>(
            List.of(" ", "\t", "\r\n", "/**/", "/* it's ; set x */", " -- ' ; set x\n"));
    if (syntax == Family.POSTGRESQL || syntax == Family.H2) {
      gaps.add("/* /* */ ; set x */");
    }
    StringBuilder sql = new StringBuilder();
    boolean keepCase = template.contains("$") || template.contains("\"");
    for (int i = 0; i < template.length(); i++) {
      char c = template.charAt(i);
      sql.append(
          c == '~'
              ? gaps.get(random.nextInt(gaps.size()))
              : !keepCase && random.nextBoolean() ? Character.toUpperCase(c) : c);
    }
    return sql.toString();
  }

  @Property(seed = "1", tries = 3000)
  void ordinarySqlNeverCausesAResetHoweverItIsSpelled(@ForAll("ordinary") Case ordinary) {
    assertThat(classify(ordinary.sql(), ordinary.syntax()) & LEAVES_STATE).isZero();
  }

  @Property(seed = "2", tries = 3000)
  void aChangeIsSeenHoweverItIsSpelledAndWhateverPrecedesIt(
      @ForAll("changing") Case changing, @ForAll boolean second) {
    String sql = (second ? "select ';' /* ; */ ;" : "") + changing.sql();
    assertThat(classify(sql, changing.syntax()) & LEAVES_STATE).isNotZero();
  }

  @Provide
  Arbitrary<List<String>> wordsAmongValues() {
    String words =
        "select insert update delete into set where for values t f set_config setseed rand nextval"
            + " last_insert_id true temp @v := . ; \"q\" e'\\'' next value";
    return Arbitraries.frequencyOf(
            Tuple.of(1, Arbitraries.of(words.split(" ", -1))),
            Tuple.of(2, Arbitraries.of("1", "?", "'a'", "'(,'", ",", ",", "(", ")")))
        .list()
        .ofMaxSize(30);
  }

  /** A comment after each word keeps the scanner from skipping any. */
  @Property(seed = "4", tries = 3000)
  void skippingAListOfValuesChangesNoAnswer(
      @ForAll("wordsAmongValues") List<String> words,
      @ForAll Family family,
      @ForAll boolean query) {
    String head = query ? "select " : "insert into t ";
    assertThat(SqlClassifier.parse(head + String.join(" ", words), family.syntax, true))
        .usingRecursiveComparison()
        .isEqualTo(SqlClassifier.parse(head + String.join("/**/", words), family.syntax, true));
  }

  @Provide
  Arbitrary<String> noise() {
    return Arbitraries.of(
            "'",
            "\"",
            "`",
            "$",
            "$a",
            "\\",
            "/*",
            "/*!",
            "*/",
            "--",
            "#",
            "\n",
            ";",
            "(",
            ")",
            "e",
            "u&",
            "set",
            " ",
            "\0",
            "é",
            "set_config")
        .list()
        .ofMaxSize(30)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "3", tries = 3000)
  void anyTextIsClassifiedAndTheCacheGivesTheSameAnswer(
      @ForAll("noise") String text, @ForAll Family syntax) {
    SqlCache cache = new SqlCache(syntax.syntax, false);
    assertThat(classify(text, syntax))
        .isEqualTo(cache.parse(text).effects)
        .isEqualTo(cache.parse(text).effects);
    assertThat(classify("set x = 1;" + text, syntax) & SESSION).isNotZero();
  }

  /** At these sizes anything quadratic would run for hours, and meet the default time limit. */
  @ParameterizedTest
  @EnumSource(Family.class)
  void awkwardTextsOfMegabytesAreReadToTheirEnd(Family syntax) {
    for (String unit :
        List.of(
            "/**/", "''", "'\\\\'", "$a$$a$ ", "$1", "((", "set_config(", "--\n", "\"a\"", "\\")) {
      assertThat(classify("select " + unit.repeat(400_000) + " ;listen x", syntax) & LASTING)
          .as(unit)
          .isNotZero();
    }
  }

  @Test
  void theCacheStaysRightWhenFarMoreTextsPassThanItHolds() {
    SqlCache cache = new SqlCache(Family.POSTGRESQL.syntax, false);
    String padding = " ".repeat(1000);
    int most = 0;
    for (int text = 0; text < 3 * SqlCache.BUDGET / padding.length(); text++) {
      for (int use = 0; use < 3; use++) {
        assertThat(cache.parse((text % 2 == 0 ? "select " : "set x = ") + text + padding).effects)
            .isEqualTo(text % 2 == 0 ? 0 : SESSION);
      }
      most = Math.max(most, cache.size());
    }
    assertThat(most).isBetween(1000, SqlCache.BUDGET / padding.length());
  }

  @Test
  void aTextThatIsUsedOnceIsNotKept() {
    SqlCache cache = new SqlCache(Family.POSTGRESQL.syntax, false);
    for (int id = 0; id < 100_000; id++) {
      assertThat(cache.parse("select " + id).effects).isZero();
    }
    assertThat(cache.size()).isZero();
  }

  @Test
  void aCommitIsSeenUnlessItIsInAProceduresBody() {
    assertThat(classify("update t set a = 1; COMMIT work", Family.H2) & Effect.END).isNotZero();
    assertThat(
            classify("create procedure p() begin select 1; commit; end", Family.MYSQL)
                & (Effect.END | LEAVES_STATE))
        .isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      POSTGRESQL | true  | rollback
      POSTGRESQL | true  | rollback and chain
      POSTGRESQL | true  | end
      POSTGRESQL | true  | abort
      POSTGRESQL | true  | create table t (a int); commit
      POSTGRESQL | true  | begin; select 1; rollback
      POSTGRESQL | false | rollback work to savepoint s
      POSTGRESQL | false | select case when a then 1 end from t;
      POSTGRESQL | false | create function f() returns int begin atomic select 1; end
      MYSQL      | true  | begin work
      MYSQL      | true  | start transaction read only
      MYSQL      | true  | set @a = 1, @@autocommit = 1
      MYSQL      | true  | create sequence s start 1; commit
      MYSQL      | false | set @old = @@autocommit, @a = 1
      MYSQL      | false | update t set autocommit = 1
      MYSQL      | false | begin not atomic select 1; end
      H2         | true  | set autocommit true
      OTHER      | true  | rollback work
      OTHER      | false | rollback transaction halfway
      OTHER      | false | begin p(); exception when others then null; rollback; end;
      OTHER      | false | create procedure p as select 1; commit
      """)
  void whatEndsATransactionIsToldFromWhatOnlyLooksLikeIt(Family syntax, boolean ends, String sql) {
    assertThat((classify(sql, syntax) & Effect.END) != 0).isEqualTo(ends);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      true  | create table t (a int)
      true  | drop table t
      true  | truncate t
      true  | analyze table t
      true  | check table t
      true  | optimize table t
      true  | flush tables
      true  | lock tables t write
      true  | grant select on t to u
      true  | rename table t to u
      true  | load index into cache t
      true  | execute immediate 'commit'
      true  | execute immediate 'create table t (a char default ''x'')'
      true  | create table t as select temporary from u
      false | create temporary table t (a int)
      false | create or replace temporary table t (a int)
      false | drop temporary table t
      false | analyze select 1
      false | analyze update t set a = 1
      false | execute immediate 'select 1'
      false | insert into t values (truncate(1.5, 0))
      """)
  void whatCommitsByItselfOnMariaDbIsKnown(boolean commits, String sql) {
    assertThat((classify(sql, Family.MYSQL) & Effect.IMPLICIT_COMMIT) != 0).isEqualTo(commits);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      false | false | select a from t for update
      false | false | select a from t for no key update of t
      false | false | select replace(a, 'x', 'y'), count(*) from t
      false | false | set local lock_timeout = 1
      true  | false | update t set a = 1
      true  | false | insert into t values (1) on conflict do update set a = 2
      true  | true  | with gone as (delete from t returning a) select a from gone
      true  | true  | with gone as (delete from t returning a) update u set a = 1
      true  | true  | explain analyze update t set a = 1
      true  | true  | select 1; delete from t
      true  | true  | select a into u from t
      true  | true  | select pg_notify('c', 'x')
      true  | true  | notify c
      true  | true  | do $$ begin end $$
      """)
  void writesAreToldFromReadsAndSoAreThoseThatNoCountShows(
      boolean writes, boolean uncounted, String sql) {
    assertThat(classify(sql, Family.POSTGRESQL) & (Effect.WRITE | Effect.UNCOUNTED_WRITE))
        .isEqualTo((writes ? Effect.WRITE : 0) | (uncounted ? Effect.UNCOUNTED_WRITE : 0));
  }
}
