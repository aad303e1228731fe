package io.cistern.redis.benchmarks;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** One GET at a time, through the template, beside a bare connection. */
public class OneThreadBenchmark extends Contender {
  @Param({"cistern", "lettuce"})
  public String pool;

  private Supplier<String> throughTemplate;

  @Override
  void connect() {
    String url = server().url();
    if (pool.equals("lettuce")) {
      RedisCommands<String, String> bare = closing(RedisClient.create(url)).connect().sync();
      throughTemplate = () -> bare.get(KEY);
      return;
    }
    CisternRedis cistern = closing(new CisternRedis());
    cistern.setUrl(url);
    throughTemplate = () -> cistern.template().opsForValue().get(KEY);
  }

  @Benchmark
  public Object templateGet() {
    return throughTemplate.get();
  }
}
