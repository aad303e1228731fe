package io.cistern.jdbc;

import static io.cistern.jdbc.SettingsTest.properties;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cistern.SettingsException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.naming.CompositeName;
import javax.naming.InitialContext;
import javax.naming.Reference;
import javax.naming.StringRefAddr;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings that were written for Tomcat JDBC, and code that was written for DBCP. */
class OtherPoolsTest {
  private static final String URL = "url=jdbc:h2:mem:others\n";

  @Test
  void tomcatJdbcNamesKeepTheirMeanings() throws Exception {
    String file =
        """
        testOnBorrow=true
        validationInterval=30000
        testOnConnect=true
        maxAge=60000
        suspectTimeout=7
        initSQL=set @a = 1
        removeAbandonedTimeout=0
        fairQueue=true
        commitOnReturn=false
        jdbcInterceptors=org.apache.tomcat.jdbc.pool.interceptor.ConnectionState; StatementFinalizer;\\
          QueryTimeoutInterceptor(queryTimeout=9);StatementCache(callable=false, max=20);SlowQueryReport(threshold=1)
        """;
    try (CisternDataSource pool = new CisternDataSource(properties(URL + file))) {
      assertThat(
              List.of(
                  pool.getTestOnBorrow(),
                  pool.getValidateAfterIdleMillis(),
                  pool.getTestOnCreate(),
                  pool.getMaxConnLifetimeMillis(),
                  pool.getLeakThresholdMillis(),
                  pool.getConnectionInitSqls(),
                  pool.getDefaultQueryTimeout(),
                  pool.getPoolPreparedStatements(),
                  pool.getMaxOpenPreparedStatements()))
          .isEqualTo(List.of(false, 30000L, true, 60000L, 7000L, "set @a = 1", 9, true, 20));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jdbcInterceptors=ConnectionState;com.example.SetTenant(a=b) | "com.example.SetTenant", which Cistern cannot run
      jdbcInterceptors=QueryTimeoutInterceptor(queryTimeout=soon) | defaultQueryTimeout must be a whole number
      defaultAutoCommit=false~commitOnReturn=true                 | commitOnReturn is not supported
      """)
  void whatCisternWouldNotDoIsRefused(String lines, String message) {
    assertThatThrownBy(() -> new CisternDataSource(properties(URL + lines.replace('~', '\n'))))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(message);
  }

  @Test
  void dbcpsMethodsConfigureAndWatchThePool() throws Exception {
    CisternDataSource pool = new CisternDataSource();
    try (pool) {
      pool.setUrl("jdbc:h2:mem:dbcp");
      pool.addConnectionProperty("user", "ann");
      pool.addConnectionProperty("NO_SUCH", "1");
      pool.removeConnectionProperty("NO_SUCH");
      pool.setConnectionInitSqls(List.of("set @a = 'x' -- The first.", "set @b = @a || 'y';"));
      pool.setDefaultTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      pool.setMaxWait(Duration.ofSeconds(40));
      pool.setValidationQueryTimeout(Duration.ofMillis(2100));
      pool.setDurationBetweenEvictionRuns(Duration.ofMillis(-1));
      pool.setMinEvictableIdle(Duration.ofMillis(1));
      pool.evict();
      assertThat(List.of(pool.getNumActive(), pool.getNumIdle())).containsExactly(0, 0);

      try (Connection connection = pool.getConnection();
          ResultSet row = connection.createStatement().executeQuery("select user() || @b")) {
        assertThat(row.next()).isTrue();
        assertThat(row.getString(1)).isEqualTo("ANNxy");
        assertThat(connection.getTransactionIsolation())
            .isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
        assertThat(pool.getNumActive()).isOne();
      }
      assertThat(pool.getMaxWaitDuration()).hasSeconds(40);
      assertThat(pool.getValidationQueryTimeout()).isEqualTo(3);
      await().until(() -> pool.getNumIdle() > 0 && pool.getNumActive() == 0);
      await()
          .until(
              () -> {
                pool.evict();
                return pool.getNumIdle() == 0;
              });
      assertThatThrownBy(() -> pool.addConnectionProperty("a", "b"))
          .hasMessageContaining("connectionProperties cannot change while the pool runs");
      assertThat(pool.isClosed()).isFalse();
    }
    assertThat(pool.isClosed()).isTrue();
  }

  @Test
  void aDataSourceWrapsNoNull() {
    try (CisternDataSource pool = new CisternDataSource()) {
      assertThat(pool.isWrapperFor(null)).isFalse();
      assertThatThrownBy(() -> pool.unwrap(null)).isInstanceOf(SQLException.class);
    }
  }

  @Test
  void theFactoryStartsNoPoolForAReferenceThatIsNotTomcats() throws Exception {
    Reference reference =
        new Reference("javax.sql.DataSource", new StringRefAddr("url", "jdbc:h2:mem:foreign"));
    assertThat(
            new CisternDataSourceFactory()
                .getObjectInstance(reference, new CompositeName("a"), new InitialContext(), null))
        .isNull();
  }
}
