package io.cistern.example;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisTemplate;
import io.lettuce.core.RedisException;
import jakarta.annotation.PostConstruct;
import jakarta.enterprise.context.ApplicationScoped;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/** Keeps the latest messages in Redis, if the server has bound redis/cache and Redis answers. */
@ApplicationScoped
public class Cache {
  private static final String KEY = "guestbook:latest";
  private static final Duration LIFETIME = Duration.ofSeconds(2);
  private static final Duration PAUSE = Duration.ofSeconds(10);
  private static final System.Logger LOG = System.getLogger(Cache.class.getName());

  private @Nullable RedisTemplate<String, String> redis;
  private volatile long pausedUntil = System.nanoTime();

  @PostConstruct
  @SuppressWarnings("BanJNDI") // A constant name.
  void connect() {
    try {
      redis = InitialContext.<RedisConnectionFactory>doLookup("redis/cache").template();
    } catch (NamingException e) {
      LOG.log(Level.INFO, "No redis/cache, so no caching");
    }
  }

  public String get(Supplier<String> load) {
    String value = tryRedis(template -> template.opsForValue().get(KEY));
    if (value != null) {
      return value;
    }
    String loaded = load.get();
    tryRedis(
        template -> {
          template.opsForValue().set(KEY, loaded, LIFETIME);
          return loaded;
        });
    return loaded;
  }

  /** With jta=true on the pool, the delete waits until the transaction has committed. */
  public void dropAtCommit() {
    tryRedis(template -> template.delete(KEY));
  }

  /**
   * Returns null without Redis. What the cache misses meanwhile expires before it is used again.
   */
  private <T> @Nullable T tryRedis(Function<RedisTemplate<String, String>, @Nullable T> call) {
    if (redis == null || System.nanoTime() - pausedUntil < 0) {
      return null;
    }
    try {
      return call.apply(redis);
    } catch (RedisException e) {
      pausedUntil = System.nanoTime() + PAUSE.toNanos();
      LOG.log(Level.WARNING, "Not caching for a while: " + e.getMessage());
      return null;
    }
  }
}
