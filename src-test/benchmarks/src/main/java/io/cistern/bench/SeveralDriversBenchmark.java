package io.cistern.bench;

import io.cistern.test.Postgres;
import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;

/** Borrow, prepare, query and close on the stub, in a JVM that has used two other drivers. */
public class SeveralDriversBenchmark extends StubPool {
  @Setup
  public void useOthers() throws Exception {
    try (Postgres database = Postgres.start()) {
      Pools.useThreeDrivers(pool, database);
    }
  }

  @Benchmark
  public int query() throws SQLException {
    return Pools.query(source, SQL);
  }
}
