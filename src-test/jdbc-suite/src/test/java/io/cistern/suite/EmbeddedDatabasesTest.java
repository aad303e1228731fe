package io.cistern.suite;

import static io.cistern.suite.PoolFixture.execute;
import static io.cistern.suite.PoolFixture.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import javax.management.JMX;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** HSQLDB, SQLite, DuckDB, Derby and H2 inside the JVM. */
class EmbeddedDatabasesTest {
  private final CisternDataSource pool = new CisternDataSource();
  private final PoolMXBean mbean =
      JMX.newMXBeanProxy(
          ManagementFactory.getPlatformMBeanServer(),
          ObjectNames.pool("embedded", 1),
          PoolMXBean.class);

  @BeforeEach
  void name() {
    System.setProperty("derby.stream.error.field", "java.lang.System.err");
    pool.setPoolName("embedded");
    pool.setShutdownWaitMillis(0);
  }

  @AfterEach
  void close() {
    pool.close();
  }

  private void borrow(String... sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      execute(connection, sql);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:sqlite::memory:",
        "jdbc:sqlite:",
        "jdbc:sqlite::memory:?foreign_keys=on",
        "jdbc:sqlite:file::memory:",
        "jdbc:sqlite:file::memory:?cache=shared",
        "jdbc:sqlite:file:a?mode=memory",
        "jdbc:sqlite:file:b?mode=memory&cache=shared",
        "jdbc:sqlite:file:/c?vfs=memdb",
        "jdbc:duckdb:",
        "jdbc:duckdb::memory:",
        "jdbc:duckdb::memory:d",
        "jdbc:h2:mem:",
        "jdbc:h2:mem:;MODE=MySQL",
        "jdbc:hsqldb:mem:e;shutdown=true",
        "jdbc:derby:memory:f;create=true"
      })
  void anInMemoryDatabaseOutlivesEveryConnectionAndIsTheSameForAll(String url) throws Exception {
    pool.setUrl(url);
    borrow("create table kept (a int)", "insert into kept values (7)");
    mbean.clear();
    PoolFixture.eventually(() -> assertThat(mbean.getNumTotal()).isZero());
    try (Connection one = pool.getConnection();
        Connection two = pool.getConnection()) {
      assertThat(query(one, "select a from kept") + query(two, "select a from kept"))
          .isEqualTo("77");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdbc:sqlite::memory:", "jdbc:duckdb:", "jdbc:h2:mem:"})
  void anUnnamedDatabaseBelongsToOnePool(String url) throws Exception {
    pool.setUrl(url);
    borrow("create table mine (a int)");
    try (CisternDataSource other = new CisternDataSource()) {
      other.setUrl(url);
      assertThatThrownBy(() -> query(other, "select a from mine")).isInstanceOf(SQLException.class);
    }
  }

  @Test
  void sqliteKeepsItsDataAndLosesABorrowersState() throws Exception {
    pool.setUrl("jdbc:sqlite::memory:");
    pool.setMaxTotal(1);
    borrow("create table t (a int)", "pragma table_info(t)", "insert into t values (1)");
    assertThat(query(pool, "select a from t")).isEqualTo("1");
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
    borrow("pragma foreign_keys = on", "create temp table scratch (a int)");
    assertThat(
            query(
                pool,
                "select foreign_keys || (select count(*) from sqlite_temp_master) || a from pragma_foreign_keys, t"))
        .isEqualTo("001");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jdbc:sqlite::memory:                 | insert or rollback into t values (1) | lost
      jdbc:sqlite::memory:                 | insert into t values (1)             | 3
      jdbc:duckdb:                         | insert into t values (1)             | lost
      jdbc:duckdb:                         | select nonsense                      | 3
      jdbc:hsqldb:mem:commits              | insert into t values (1)             | 3
      jdbc:h2:mem:                         | insert into t values (1)             | 3
      jdbc:derby:memory:dup;create=true    | insert into t values (1)             | 3
      """)
  void aCommitStoresAllOrThrows(String url, String failing, String outcome) throws Exception {
    pool.setUrl(url);
    borrow("create table t (a int primary key)");
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      execute(connection, "insert into t values (1)");
      Throwable first = catchThrowable(() -> execute(connection, failing));
      Throwable unused = catchThrowable(() -> execute(connection, "insert into t values (2)"));
      Throwable ofCommit = catchThrowable(connection::commit);
      assertThat(ofCommit == null ? null : ofCommit.getCause())
          .isSameAs(outcome.equals("lost") ? first : null);
    }
    assertThat(Objects.toString(query(pool, "select sum(a) from t"), "lost")).isEqualTo(outcome);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"jdbc:duckdb:", "jdbc:sqlite::memory:", "jdbc:h2:mem:", "jdbc:hsqldb:mem:counts"})
  void theApplicationStillGetsItsUpdateCountAfterExecute(String url) throws Exception {
    pool.setUrl(url);
    borrow("create table t (a int)");
    try (Connection connection = pool.getConnection();
        PreparedStatement insert = connection.prepareStatement("insert into t values (1), (2)")) {
      insert.execute();
      assertThat(insert.getUpdateCount()).isEqualTo(2);
    }
  }

  @Test
  void derbysLockTimeoutUndoesTheWholeTransactionAndTheCommitSaysSo() throws Exception {
    pool.setUrl("jdbc:derby:memory:locks;create=true");
    borrow(
        "call syscs_util.syscs_set_database_property('derby.locks.waitTimeout', '0')",
        "create table t (a int)",
        "create table locked (a int)");
    try (Connection blocker = pool.getConnection();
        Connection connection = pool.getConnection()) {
      blocker.setAutoCommit(false);
      execute(blocker, "lock table locked in exclusive mode");
      connection.setAutoCommit(false);
      execute(connection, "insert into t values (1)");
      Throwable first = catchThrowable(() -> execute(connection, "insert into locked values (1)"));
      execute(connection, "insert into t values (2)");
      assertThatThrownBy(connection::commit).cause().isSameAs(first);
    }
    assertThat(query(pool, "select count(*) from t")).isEqualTo("0");
  }

  @Test
  void hsqldbKeepsThePoolsDefaultsAndItsCachedStatements() throws Exception {
    try (Connection admin = DriverManager.getConnection("jdbc:hsqldb:mem:defaults")) {
      execute(admin, "create schema acme");
    }
    pool.setUrl("jdbc:hsqldb:mem:defaults");
    pool.setMaxTotal(1);
    pool.setDefaultSchema("ACME");
    pool.setDefaultAutoCommit(false);
    pool.setPoolPreparedStatements(true);
    for (int round = 0; round < 3; round++) {
      try (Connection connection = pool.getConnection()) {
        assertThat(query(connection, "values current_schema") + connection.getAutoCommit())
            .isEqualTo("ACMEfalse");
      }
    }
    assertThat(List.of(mbean.getCreatedCount(), mbean.getStatementCacheHits()))
        .containsExactly(1L, 2L);
  }

  /** H2, but its endRequest goes back to the driver's defaults. */
  public static final class ResettingDriver extends org.h2.Driver {
    @Override
    public Connection connect(String url, Properties info) throws SQLException {
      return new org.h2.jdbc.JdbcConnection(url, info, null, null, false) {
        @Override
        public void beginRequest() {}

        @Override
        public void endRequest() throws SQLException {
          setSchema("PUBLIC");
        }
      };
    }
  }

  /** H2, but its endRequest closes all statements. */
  public static final class ClosingDriver extends org.h2.Driver {
    @Override
    public Connection connect(String url, Properties info) throws SQLException {
      List<Statement> open = new ArrayList<>();
      return new org.h2.jdbc.JdbcConnection(url, info, null, null, false) {
        @Override
        public PreparedStatement prepareStatement(String sql) throws SQLException {
          PreparedStatement statement = super.prepareStatement(sql);
          open.add(statement);
          return statement;
        }

        @Override
        public void beginRequest() {}

        @Override
        public void endRequest() throws SQLException {
          for (Statement statement : open) {
            statement.close();
          }
        }
      };
    }
  }

  @Test
  void aCachedStatementThatEndRequestHasClosedIsPreparedAgain() throws Exception {
    pool.setUrl("jdbc:h2:mem:");
    pool.setDriverClassName(ClosingDriver.class.getName());
    pool.setPoolPreparedStatements(true);
    for (int round = 0; round < 3; round++) {
      assertThat(query(pool, "select 1")).isEqualTo("1");
    }
  }

  @Test
  void anyDriverWhoseEndRequestUndoesThePoolsDefaultsIsFoundOut() throws Exception {
    pool.setUrl("jdbc:h2:mem:");
    pool.setDriverClassName(ResettingDriver.class.getName());
    pool.setMaxTotal(1);
    pool.setDefaultSchema("INFORMATION_SCHEMA");
    for (int round = 0; round < 4; round++) {
      assertThat(query(pool, "select current_schema")).isEqualTo("INFORMATION_SCHEMA");
    }
    assertThat(mbean.getCreatedCount()).isEqualTo(2);
  }
}
