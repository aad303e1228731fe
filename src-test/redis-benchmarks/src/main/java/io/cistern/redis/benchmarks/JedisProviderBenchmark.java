package io.cistern.redis.benchmarks;

import io.cistern.jedis.CisternJedisProvider;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Threads;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;

/** Jedis's own client, on a Cistern pool and on its own pool. */
@Threads(64)
public class JedisProviderBenchmark extends Contender {
  @Param({"cistern", "jedis"})
  public String pool;

  private RedisClient jedis;

  @Override
  void connect() {
    jedis =
        closing(
            pool.equals("cistern")
                ? RedisClient.builder()
                    .connectionProvider(new CisternJedisProvider(cistern()))
                    .build()
                : RedisClient.create(server().url()));
  }

  @Benchmark
  public Object get() {
    return jedis.get(KEY);
  }

  @Benchmark
  public Object transaction() {
    try (AbstractTransaction transaction = jedis.multi()) {
      transaction.incr("counter");
      transaction.incr("counter");
      return transaction.exec();
    }
  }

  @Benchmark
  public Object pipelineOf10() {
    try (Pipeline pipeline = jedis.pipelined()) {
      for (int i = 0; i < 10; i++) {
        pipeline.get(KEY);
      }
      return pipeline.syncAndReturnAll();
    }
  }

  @Benchmark
  @Threads(1)
  public Object getFromOneThread() {
    return jedis.get(KEY);
  }
}
