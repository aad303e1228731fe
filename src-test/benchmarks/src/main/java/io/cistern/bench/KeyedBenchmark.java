package io.cistern.bench;

import io.cistern.jdbc.CisternDataSource;
import java.sql.Connection;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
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

/** Borrow and close for one key after another, each with an idle connection. */
@State(Scope.Benchmark)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(3)
@Warmup(iterations = 4, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
public class KeyedBenchmark {
  @Param({"cistern", "commons-pool"})
  public String pool;

  @Param({"10", "1000", "10000"})
  public int keys;

  private String[] names;
  private int next;
  private CisternDataSource cistern;
  private GenericKeyedObjectPool<String, Connection> commons;

  @Setup
  public void open() throws Exception {
    names = IntStream.range(0, keys).mapToObj(i -> "tenant" + i).toArray(String[]::new);
    Collections.shuffle(Arrays.asList(names), new Random(1));
    if (pool.equals("cistern")) {
      cistern = Pools.tenants(keys);
    } else {
      commons =
          new GenericKeyedObjectPool<>(
              new BaseKeyedPooledObjectFactory<>() {
                @Override
                public Connection create(String key) {
                  return new ForwardingStubConnection();
                }

                @Override
                public PooledObject<Connection> wrap(Connection connection) {
                  return new DefaultPooledObject<>(connection);
                }
              });
      commons.setMaxTotal(keys);
    }
    for (int i = 0; i < keys; i++) {
      borrow();
    }
  }

  @Benchmark
  public Connection borrow() throws Exception {
    next = next + 1 == keys ? 0 : next + 1;
    String key = names[next];
    if (cistern != null) {
      return Pools.borrowAndClose(cistern.forKey(key));
    }
    Connection connection = commons.borrowObject(key);
    commons.returnObject(key, connection);
    return connection;
  }

  @TearDown
  public void close() throws Exception {
    (cistern != null ? cistern : commons).close();
  }
}
