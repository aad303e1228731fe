package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** H2 has no reset, so SQL that leaves state costs its connection. */
class ReplacementLogTest extends PoolFixture {
  private static final String ADVICE = "Most borrows cost a new connection";

  ReplacementLogTest() {
    super(h2());
  }

  private void borrowTimes(int times, String... sql) throws Exception {
    for (int round = 0; round < times; round++) {
      borrow(connection -> execute(connection, sql));
    }
  }

  @Test
  void oneLogLineAndExplainNameTheStatementWithoutItsValues() throws Exception {
    start("maxTotal=1");
    borrowTimes(40, "select 1", "set @card = '4111-1111'", "select 2");
    assertThat(log)
        .filteredOn(line -> line.contains(ADVICE))
        .singleElement()
        .asString()
        .contains("set @card = ?")
        .doesNotContain("4111");
    assertThat(mbean.explain()).contains(ADVICE, "set @card = ?");

    borrowTimes(40, "select 1");
    assertThat(mbean.explain()).as("once it has stopped").doesNotContain(ADVICE);
  }

  @Test
  void aReplacementNowAndThenIsNotReported() throws Exception {
    start("maxTotal=1");
    for (int round = 0; round < 20; round++) {
      borrowTimes(3, "select 1");
      borrowTimes(1, "set @a = 1");
    }
    assertThat(log).noneMatch(line -> line.contains(ADVICE));
    assertThat(mbean.explain()).doesNotContain(ADVICE);
  }
}
