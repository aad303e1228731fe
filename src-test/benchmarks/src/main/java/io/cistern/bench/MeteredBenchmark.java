package io.cistern.bench;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.metrics.micrometer.MicrometerMetricsTrackerFactory;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.micrometer.CisternMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Borrow and close, in the pools that report to Micrometer. */
@State(Scope.Benchmark)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(3)
@Warmup(iterations = 4, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
public class MeteredBenchmark {
  @Param({"cistern", "hikari"})
  public String pool;

  private DataSource source;

  @Setup
  public void open() throws SQLException {
    MeterRegistry registry = new SimpleMeterRegistry();
    source = Pools.onStub(pool, StubDriver.URL, 10);
    if (source instanceof CisternDataSource cistern) {
      new CisternMetrics(cistern.monitor()).bindTo(registry);
    } else {
      ((HikariDataSource) source)
          .setMetricsTrackerFactory(new MicrometerMetricsTrackerFactory(registry));
    }
  }

  @TearDown
  public void close() throws Exception {
    Pools.close(source);
  }

  @Benchmark
  public Connection oneThread() throws SQLException {
    return Pools.borrowAndClose(source);
  }
}
