package io.cistern.example;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisTemplate;
import jakarta.annotation.PostConstruct;
import jakarta.enterprise.context.ApplicationScoped;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.function.Supplier;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/** Keeps the latest messages in Redis, if the server has bound redis/cache. */
@ApplicationScoped
public class Cache {
  private static final String KEY = "guestbook:latest";
  private static final Duration LIFETIME = Duration.ofSeconds(2);

  private @Nullable RedisTemplate<String, String> redis;

  @PostConstruct
  @SuppressWarnings("BanJNDI") // A constant name.
  void connect() {
    try {
      redis = InitialContext.<RedisConnectionFactory>doLookup("redis/cache").template();
    } catch (NamingException e) {
      System.getLogger(Cache.class.getName()).log(Level.INFO, "No redis/cache, so no caching");
    }
  }

  public String get(Supplier<String> load) {
    if (redis == null) {
      return load.get();
    }
    String value = redis.opsForValue().get(KEY);
    if (value == null) {
      value = load.get();
      redis.opsForValue().set(KEY, value, LIFETIME);
    }
    return value;
  }

  /** With jta=true on the pool, the delete waits until the transaction has committed. */
  public void dropAtCommit() {
    if (redis != null) {
      redis.delete(KEY);
    }
  }
}
