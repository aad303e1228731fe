package io.cistern.jdbc.internal.dialect;

import static io.cistern.jdbc.internal.dialect.MySqlReplication.ofMariaDb;
import static io.cistern.jdbc.internal.dialect.MySqlReplication.ofMySql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplicationPositionTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0-1-100        | 0-1-100         | true
          0-1-99         | 0-1-100         | false
          0-1-105        | 0-2-101         | false
          0-2-101        | 0-2-101,0-1-100 | true
          0-1-100        | 0-1-100,7-1-1   | false
          0-1-100, 7-1-2 | ''              | true
          """)
  void mariaDbComparesWithinADomainAndAServer(String replica, String primary, boolean reached) {
    assertThat(ofMariaDb(replica).contains(ofMariaDb(primary))).isEqualTo(reached);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a-1:1-9          | a-1:1-9          | true
          a-1:1-4:6-9      | a-1:1-9          | false
          a-1:1-9          | a-1:1-4:6        | true
          a-1:1-9          | a-1:1-9, b-2:1   | false
          a-1:1-9          | a-1:1-9:tag:1-2  | false
          a-1:1-9:tag:1-2  | a-1:tag:2        | true
          ''               | a-1:1            | false
          """)
  void mySqlComparesSetsWithTheirGaps(String replica, String primary, boolean reached) {
    assertThat(ofMySql(replica).contains(ofMySql(primary))).isEqualTo(reached);
  }

  @Test
  void postgresNeverWaitsForAPagesHeader() {
    int page = 8192;
    int segment = 16 << 20;
    assertThat(PostgresReplication.endOfLastRecord(segment + 40, page, segment)).isEqualTo(segment);
    assertThat(PostgresReplication.endOfLastRecord(page + 24, page, segment)).isEqualTo(page);
    assertThat(PostgresReplication.endOfLastRecord(page + 40, page, segment)).isEqualTo(page + 40);
  }

  @Test
  void aPositionSurvivesAsText() {
    String text = ofMySql("a-1:1-4:6:tag:2,\nb-2:3").toString();
    assertThat(text).matches("[\\w.~-]+");
    assertThat(ReplicationPosition.parse(text)).hasToString(text);
  }

  @ParameterizedTest
  @ValueSource(strings = {" ", "a.1", "a.1.2~", "a.-1.2", "a.1.99999999999999999999", "a;b.1.2"})
  void otherTextIsRefused(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ReplicationPosition.parse(text))
        .withMessageContaining("not a write position");
  }
}
