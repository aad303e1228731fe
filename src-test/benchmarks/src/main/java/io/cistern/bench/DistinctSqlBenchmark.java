package io.cistern.bench;

import java.sql.SQLException;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Borrow, prepare, query and close, with more SQL texts than one. */
public class DistinctSqlBenchmark extends StubPool {
  @Param({"2000", "50000"})
  public int texts;

  private String[] sql;
  private int next;

  @Setup
  public void write() {
    sql =
        IntStream.range(0, texts)
            .mapToObj(
                i ->
                    "select c.id, c.name, c.email from customer_"
                        + i
                        + " c where c.id = ? and c.deleted is null")
            .toArray(String[]::new);
  }

  @Benchmark
  public int query() throws SQLException {
    next = next + 1 == texts ? 0 : next + 1;
    return Pools.query(source, sql[next]);
  }
}
