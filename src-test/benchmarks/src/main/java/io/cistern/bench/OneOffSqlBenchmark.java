package io.cistern.bench;

import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;

/** Borrow, prepare, query and close, with a text that never comes again. */
public class OneOffSqlBenchmark extends StubPool {
  private long id;

  @Benchmark
  public int query() throws SQLException {
    id++;
    return Pools.query(
        source,
        "select c.id, c.name, c.email from customer c where c.id = " + id + " and c.deleted = ?");
  }
}
