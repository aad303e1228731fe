package io.cistern.servers.app;

import io.cistern.redis.RedisConnectionFactory;
import io.lettuce.core.api.StatefulRedisConnection;
import jakarta.enterprise.context.Dependent;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What tests outside the server ask of its Redis pools. */
@Dependent
public class Cache {
  private static final Queue<AutoCloseable> HELD = new ConcurrentLinkedQueue<>();

  /** Counts once through the template, and once on a borrowed connection. */
  public long countTwice(String jndiName, String key) {
    RedisConnectionFactory redis = Sql.lookUp(jndiName);
    redis.template().opsForValue().increment(key);
    try (StatefulRedisConnection<String, String> connection = redis.getConnection()) {
      return connection.sync().incr(key);
    }
  }

  public void hold(String jndiName) {
    HELD.add(Sql.<RedisConnectionFactory>lookUp(jndiName).getConnection());
  }

  public void release() throws Exception {
    HELD.remove().close();
  }

  public String whoAmI(String jndiName) {
    RedisConnectionFactory redis = Sql.lookUp(jndiName);
    return redis.template().execute(commands -> commands.aclWhoami());
  }
}
