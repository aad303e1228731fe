package io.cistern.bench;

import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One of the pools, on the stub driver. */
@State(Scope.Benchmark)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(3)
@Warmup(iterations = 4, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
public abstract class StubPool {
  static final String SQL = "select name from customer where id = ?";

  @Param({"cistern", "hikari", "agroal"})
  public String pool;

  DataSource source;

  @Setup
  public void open() throws SQLException {
    source = Pools.onStub(pool, StubDriver.URL, 10);
  }

  @TearDown
  public void close() throws Exception {
    Pools.close(source);
  }
}
