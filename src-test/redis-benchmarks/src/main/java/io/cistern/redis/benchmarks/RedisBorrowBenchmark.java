package io.cistern.redis.benchmarks;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;

/** Borrowing a real connection and closing it, beside Lettuce's ConnectionPoolSupport. */
@OutputTimeUnit(TimeUnit.MICROSECONDS)
public class RedisBorrowBenchmark extends Contender {
  @Param({"cistern", "lettuce"})
  public String pool;

  private Callable<StatefulRedisConnection<String, String>> borrow;

  @Override
  void connect() {
    String url = server().url();
    if (pool.equals("lettuce")) {
      RedisClient client = closing(RedisClient.create(url));
      GenericObjectPool<StatefulRedisConnection<String, String>> peer =
          ConnectionPoolSupport.createGenericObjectPool(
              client::connect, new GenericObjectPoolConfig<>());
      borrow = closing(peer)::borrowObject;
    } else {
      CisternRedis cistern = closing(new CisternRedis());
      cistern.setUrl(url);
      borrow = cistern::getConnection;
    }
  }

  @Benchmark
  public Object oneThread() throws Exception {
    StatefulRedisConnection<String, String> connection = borrow.call();
    connection.close();
    return connection;
  }
}
