package io.cistern.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.mbeans.ObjectNames;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.JMException;
import org.h2.jdbc.JdbcConnection;
import org.h2.jdbc.JdbcPreparedStatement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HandleTest {
  private final CisternDataSource pool = new CisternDataSource();

  @BeforeEach
  void oneConnection() {
    pool.setPoolName("handles");
    pool.setUrl("jdbc:h2:mem:" + UUID.randomUUID());
    pool.setMaxTotal(1);
    pool.setShutdownWaitMillis(0);
  }

  @AfterEach
  void close() {
    pool.close();
  }

  private static long attribute(String name) throws JMException {
    return ((Number)
            ManagementFactory.getPlatformMBeanServer()
                .getAttribute(ObjectNames.pool("handles", 1), name))
        .longValue();
  }

  private static String query(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql);
        ResultSet rows = statement.executeQuery()) {
      return rows.next() ? rows.getString(1) : null;
    }
  }

  private void execute(String sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      connection.createStatement().execute(sql);
    }
  }

  @Test
  void everyMethodOfAClosedHandleAndOfWhatCameFromItRefusesWork() throws Exception {
    Connection connection = pool.getConnection();
    PreparedStatement prepared = connection.prepareStatement("select 1");
    ResultSet rows = prepared.executeQuery();
    Map<Class<?>, Object> handles =
        Map.of(
            Connection.class,
            connection,
            Statement.class,
            connection.createStatement(),
            PreparedStatement.class,
            prepared,
            CallableStatement.class,
            connection.prepareCall("call 1"),
            ResultSet.class,
            rows,
            ResultSetMetaData.class,
            rows.getMetaData(),
            ParameterMetaData.class,
            prepared.getParameterMetaData(),
            DatabaseMetaData.class,
            connection.getMetaData());
    connection.close();
    Set<String> harmless =
        Set.of(
            "close",
            "isClosed",
            "isValid",
            "abort",
            "cancel",
            "beginRequest",
            "endRequest",
            "getDriverMajorVersion",
            "getDriverMinorVersion");
    try (Connection next = pool.getConnection()) {
      handles.forEach(
          (type, handle) -> {
            for (Method method : type.getMethods()) {
              Object[] arguments =
                  Arrays.stream(method.getParameterTypes())
                      .map(
                          t ->
                              java.lang.reflect.Array.get(
                                  java.lang.reflect.Array.newInstance(t, 1), 0))
                      .toArray();
              if (!harmless.contains(method.getName())) {
                assertThatThrownBy(() -> method.invoke(handle, arguments), method.toString())
                    .cause()
                    .isInstanceOf(SQLException.class)
                    .hasMessageContaining("closed");
              }
            }
          });
      connection.close();
      connection.abort(Runnable::run);
      prepared.cancel();
      prepared.close();
      rows.close();
      assertThat(
              connection.isClosed()
                  && prepared.isClosed()
                  && rows.isClosed()
                  && !connection.isValid(1))
          .isTrue();
      assertThat(query(next, "select 7")).isEqualTo("7");
      assertThat(attribute("NumActive")).isEqualTo(1);
      assertThat(attribute("CreatedCount")).isEqualTo(1);
    }
  }

  @Test
  void reflectionOnAHandlesOwnClassWorks() throws Exception {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = connection.prepareStatement("select 1");
        ResultSet rows = statement.executeQuery()) {
      assertThat(connection.getClass().getMethod("getSchema").invoke(connection))
          .isEqualTo("PUBLIC");
      for (Object handle : List.of(rows, statement, connection)) {
        handle.getClass().getMethod("close").invoke(handle);
        assertThat(handle.getClass().getMethod("isClosed").invoke(handle)).isEqualTo(true);
      }
    }
  }

  @Test
  void returnClosesWhatWasLeftOpenInTheDriverToo() throws SQLException {
    pool.setSessionReset("never");
    Statement raw;
    ResultSet rawTables;
    try (Connection connection = pool.getConnection()) {
      raw = connection.prepareStatement("select 1").unwrap(JdbcPreparedStatement.class);
      rawTables =
          connection
              .getMetaData()
              .getTables(null, null, null, null)
              .unwrap(org.h2.jdbc.JdbcResultSet.class);
    }
    assertThat(raw.isClosed() && rawTables.isClosed()).isTrue();
  }

  @Test
  void unwrapGivesTheHandleForJdbcsTypesAndTheDriversObjectForItsOwn() throws SQLException {
    try (Connection connection = pool.getConnection()) {
      assertThat(connection.unwrap(Connection.class)).isSameAs(connection);
      assertThat(connection.isWrapperFor(JdbcConnection.class)).isTrue();
      assertThat(connection.isWrapperFor(String.class)).isFalse();
      connection.unwrap(JdbcConnection.class).createStatement().execute("set @secret = 1");
    }
    try (Connection connection = pool.getConnection()) {
      assertThat(query(connection, "select @secret")).isNull();
    }
  }

  @Test
  void anInMemoryDatabaseOutlivesItsLastConnection() throws Exception {
    execute("create table kept as select 1 a");
    try (Connection connection = pool.getConnection()) {
      connection.abort(Runnable::run);
    }
    try (Connection connection = pool.getConnection()) {
      assertThat(query(connection, "select a from kept")).isEqualTo("1");
    }
    assertThat(attribute("CreatedCount")).isEqualTo(2);
  }

  @Test
  void aCachedStatementIsAsNewAndIsNeverShared() throws Exception {
    pool.setPoolPreparedStatements(true);
    String sql = "select x + ? from system_range(1, 5)";
    PreparedStatement first;
    try (Connection connection = pool.getConnection()) {
      first = connection.prepareStatement(sql);
      first.setMaxRows(1);
      first.setFetchSize(1);
      first.setQueryTimeout(9);
      first.setInt(1, 1);
      first.executeQuery();
    }
    try (Connection connection = pool.getConnection();
        PreparedStatement again = connection.prepareStatement(sql);
        PreparedStatement twin = connection.prepareStatement(sql)) {
      assertThat(List.of(again.getMaxRows(), again.getQueryTimeout(), again.getFetchSize()))
          .containsExactly(0, 0, twin.getFetchSize());
      assertThat(again.getResultSet()).isNull();
      twin.setInt(1, 2);
      assertThatThrownBy(again::executeQuery).hasMessageContaining("is not set");
      assertThatThrownBy(() -> first.setInt(1, 3)).hasMessageContaining("closed");
    }
    assertThat(List.of(attribute("StatementCacheHits"), attribute("StatementCacheMisses")))
        .containsExactly(1L, 2L);
  }

  @Test
  void theCacheDropsTheLeastRecentlyUsedAndKeysOnSchemaAndOptions() throws Exception {
    pool.setPoolPreparedStatements(true);
    pool.setMaxOpenPreparedStatements(2);
    execute(
        "create schema other; create table t as select 'public' a; create table other.t as select 'other' a");
    try (Connection connection = pool.getConnection()) {
      for (String sql :
          List.of("select 1", "select 2", "select 1", "select 3", "select 1", "select 2")) {
        query(connection, sql);
      }
      assertThat(attribute("StatementCacheHits")).isEqualTo(2);
      assertThat(query(connection, "select a from t")).isEqualTo("public");
      assertThat(
              connection
                  .prepareStatement(
                      "select a from t",
                      ResultSet.TYPE_SCROLL_INSENSITIVE,
                      ResultSet.CONCUR_READ_ONLY)
                  .getResultSetType())
          .isEqualTo(ResultSet.TYPE_SCROLL_INSENSITIVE);
      connection.setSchema("OTHER");
      assertThat(query(connection, "select a from t")).isEqualTo("other");
    }
    try (Connection connection = pool.getConnection()) {
      assertThat(query(connection, "select a from t")).isEqualTo("public");
    }
  }

  @Test
  void eachStatementGetsTheDefaultQueryTimeout() throws SQLException {
    pool.setDefaultQueryTimeout(7);
    for (int round = 0; round < 2; round++) {
      try (Connection connection = pool.getConnection();
          Statement statement = connection.createStatement()) {
        assertThat(statement.getQueryTimeout()).isEqualTo(7);
        statement.setQueryTimeout(1);
      }
    }
  }

  /** H2, but its connections count the requests that they are told of. */
  public static final class CountingDriver extends org.h2.Driver {
    static final List<String> CALLS = new CopyOnWriteArrayList<>();

    @Override
    public Connection connect(String url, Properties info) throws SQLException {
      return new JdbcConnection(url, info, null, null, false) {
        @Override
        public void beginRequest() {
          CALLS.add("begin");
        }

        @Override
        public void endRequest() {
          CALLS.add("end");
        }
      };
    }
  }

  @Test
  void eachLeaseIsOneRequest() throws SQLException {
    pool.setDriverClassName(CountingDriver.class.getName());
    pool.getConnection().close();
    execute("select 1");
    try (Connection connection = pool.getConnection()) {
      query(connection, "select 1");
      connection.close();
    }
    assertThat(CountingDriver.CALLS)
        .containsExactly("begin", "end", "begin", "end", "begin", "end");
  }

  @Test
  void aConnectionWhoseDriverCrashedIsNotLentAgain() throws Exception {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = connection.prepareStatement("select ?")) {
      Object hostile =
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Blob.class},
              (proxy, method, arguments) -> {
                throw new StackOverflowError();
              });
      assertThatThrownBy(() -> statement.setObject(1, hostile))
          .isInstanceOf(StackOverflowError.class);
    }
    pool.getConnection().close();
    assertThat(attribute("CreatedCount")).isEqualTo(2);
  }

  @Test
  void aClosedPoolRefusesAndLeavesNoMBean() throws SQLException {
    Connection forgotten = pool.getConnection();
    pool.close();
    assertThatThrownBy(pool::getConnection).hasMessageContaining("the pool is closed");
    assertThatThrownBy(forgotten::createStatement).hasMessageContaining("shut down");
    assertThat(ManagementFactory.getPlatformMBeanServer().queryNames(null, null))
        .noneMatch(name -> name.toString().contains("name=handles"));
  }
}
