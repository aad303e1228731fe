package io.cistern.bench;

import io.cistern.test.Postgres;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Small and large work on a real PostgreSQL, after H2 and the stub have used the same code. */
@State(Scope.Benchmark)
@Fork(3)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 700, timeUnit = TimeUnit.MILLISECONDS)
public class PostgresBenchmark {
  private static final String MEGABYTE =
      "select count(*) + ? from (values (0, 'a')"
          + IntStream.range(0, 50_000)
              .mapToObj(i -> ", (" + i + ", 'name" + i + "')")
              .collect(Collectors.joining())
          + ") v";

  @Param({"cistern", "hikari", "agroal"})
  public String pool;

  private Postgres database;
  private DataSource source;

  @Setup
  public void open() throws Exception {
    database = Postgres.start();
    Pools.useThreeDrivers(pool, database);
    database.execute("create unlogged table item (id int, name text)");
    source = Pools.onPostgres(pool, database, database.port(), 10);
  }

  @TearDown
  public void close() throws Exception {
    Pools.close(source);
    database.close();
  }

  @Benchmark
  public int smallQuery() throws SQLException {
    return Pools.query(source, "select ?");
  }

  @Benchmark
  public int megabyteStatement() throws SQLException {
    return Pools.query(source, MEGABYTE);
  }

  @Benchmark
  public long millionRows() throws SQLException {
    long sum = 0;
    try (Connection connection = source.getConnection()) {
      connection.setAutoCommit(false);
      try (PreparedStatement statement =
          connection.prepareStatement("select generate_series(1, 1000000), 7, 'name'")) {
        statement.setFetchSize(10_000);
        try (ResultSet rows = statement.executeQuery()) {
          while (rows.next()) {
            sum += rows.getInt(1) + (long) (Integer) rows.getObject(2) + rows.getString(3).length();
          }
        }
      }
      connection.commit();
    }
    return sum;
  }

  @Benchmark
  public int[] batchOf10000() throws SQLException {
    try (Connection connection = source.getConnection();
        PreparedStatement statement =
            connection.prepareStatement("insert into item values (?, ?)")) {
      for (int i = 0; i < 10_000; i++) {
        statement.setInt(1, i);
        statement.setString(2, "name");
        statement.addBatch();
      }
      return statement.executeBatch();
    }
  }
}
