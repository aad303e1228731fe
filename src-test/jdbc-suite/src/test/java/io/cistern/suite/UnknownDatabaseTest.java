package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

/** Derby stands for the databases that have no dialect. */
class UnknownDatabaseTest {
  @Test
  void aConnectionIsReplacedAfterSqlThatMayLeaveStateAndKeptOtherwise() throws Exception {
    System.setProperty("derby.stream.error.field", "java.lang.System.err");
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setPoolName("derby");
      pool.setUrl("jdbc:derby:memory:unknown;create=true");
      pool.setMaxTotal(1);
      Callable<Object> created =
          () ->
              ManagementFactory.getPlatformMBeanServer()
                  .getAttribute(ObjectNames.pool("derby", 1), "CreatedCount");
      try (Connection connection = pool.getConnection()) {
        PoolFixture.execute(connection, "create schema other", "create table t (a int)");
        connection.setAutoCommit(false);
        PoolFixture.execute(connection, "insert into t values (1)", "update t set a = 2");
        connection.setSchema("OTHER");
      }
      assertThat(PoolFixture.query(pool, "select count(*) from t")).isEqualTo("0");
      assertThat(created.call()).isEqualTo(1L);
      try (Connection connection = pool.getConnection()) {
        PoolFixture.execute(connection, "set schema other");
      }
      assertThat(PoolFixture.query(pool, "values current schema")).isEqualTo("APP");
      assertThat(created.call()).isEqualTo(2L);
    }
  }
}
