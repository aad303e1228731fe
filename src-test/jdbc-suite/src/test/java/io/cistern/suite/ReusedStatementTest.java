package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.ObjectNames;
import io.cistern.test.Database;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement from the cache answers as a new one of the bare driver does. */
class ReusedStatementTest {
  @Nested
  class OnPostgres extends Contract {
    OnPostgres() {
      super(postgres());
    }
  }

  @Nested
  class OnMariaDb extends Contract {
    OnMariaDb() {
      super(mariaDb());
    }
  }

  abstract static class Contract extends PoolFixture {
    Contract(Database database) {
      super(database);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itShowsNoResultOfAnEarlierBorrower(boolean multiplexing) throws Exception {
      String table = newTable();
      database.execute("alter table " + table + " add id serial");
      String sql = "insert into " + table + " (a) values (1)";
      start("maxTotal=1", "poolPreparedStatements=true", "multiplexing=" + multiplexing);
      borrow(connection -> prepare(connection, sql).executeUpdate());

      try (Connection bare = database.connect();
          Connection pooled = pool.getConnection()) {
        assertThat(history(prepare(pooled, sql))).isEqualTo(history(prepare(bare, sql)));
      }
      assertThat(cacheHits()).isEqualTo(1L);
    }

    private static Object cacheHits() throws Exception {
      return ManagementFactory.getPlatformMBeanServer()
          .getAttribute(ObjectNames.pool("suite", 1), "StatementCacheHits");
    }

    private static PreparedStatement prepare(Connection connection, String sql)
        throws SQLException {
      return connection.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS);
    }

    /** The answers before any execution, after an empty batch, and after a batch of one row. */
    private List<String> history(PreparedStatement statement) throws Exception {
      List<String> answers = new ArrayList<>(answers(statement));
      statement.executeBatch();
      answers.addAll(answers(statement));
      statement.addBatch();
      statement.executeBatch();
      answers.addAll(answers(statement));
      return answers;
    }

    private List<String> answers(Statement statement) throws Exception {
      return List.of(
          answer(statement::getUpdateCount),
          answer(statement::getLargeUpdateCount),
          answer(statement::getResultSet),
          answer(statement::getGeneratedKeys),
          // MariaDB's driver throws a NullPointerException if its statement has never run.
          database == postgres() ? answer(statement::getMoreResults) : "");
    }

    private static String answer(Callable<Object> question) throws Exception {
      try {
        Object answer = question.call();
        return answer instanceof ResultSet rows ? "a row: " + rows.next() : String.valueOf(answer);
      } catch (SQLException e) {
        return e.getClass().getName();
      }
    }
  }
}
