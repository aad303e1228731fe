package io.cistern.jdbc.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DialectsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jdbc:postgresql://db/orders |                                       | PostgresDialect
      jdbc:mysql:replication://a/b |                                      | MySqlDialect
      jdbc:MariaDB://db/orders    |                                       | MySqlDialect
      jdbc:sqlserver://db         |                                       | SqlServerDialect
      jdbc:oracle:thin:@db        |                                       | OracleDialect
      jdbc:derby:h2:postgresql    |                                       | Dialect
                                  | org.postgresql.xa.PGXADataSource      | PostgresDialect
                                  | oracle.jdbc.pool.OracleDataSource     | OracleDialect
                                  | com.ibm.db2.jcc.DB2XADataSource       | Db2Dialect
      """)
  void aDialectIsFoundBeforeTheFirstConnect(String url, String dataSourceClass, String dialect) {
    assertThat(Dialects.of(url, dataSourceClass).getClass().getSimpleName()).isEqualTo(dialect);
  }

  @Test
  void aWrappingDriversDialectIsFoundByItsProduct() throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
      assertThat(Dialects.of(connection)).isInstanceOf(H2Dialect.class);
    }
  }
}
