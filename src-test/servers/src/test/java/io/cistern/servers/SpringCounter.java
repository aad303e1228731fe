package io.cistern.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.servers.app.Sql;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import jakarta.enterprise.context.Dependent;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Uses Spring Data Redis, which the application brings, on a pool from JNDI. */
@Dependent
public class SpringCounter {
  /** Counts through the template, a pipeline and the reactive template. */
  public long countThrice(String jndiName, String key) {
    CisternRedisConnectionFactory factory = new CisternRedisConnectionFactory(Sql.lookUp(jndiName));
    factory.start();
    try {
      StringRedisTemplate redis = new StringRedisTemplate(factory);
      redis.opsForValue().increment(key);
      redis.executePipelined(
          (RedisCallback<Long>)
              connection -> connection.stringCommands().incr(key.getBytes(UTF_8)));
      return new ReactiveStringRedisTemplate(factory).opsForValue().increment(key).block();
    } finally {
      factory.destroy();
    }
  }
}
