package io.cistern.redis.internal.template;

import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.connection.LongLeasePermits;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.multiplex.Multiplexer;
import io.cistern.redis.internal.pubsub.Subscribers;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of a pool that all its templates send their commands through. */
public record TemplateServices(
    PoolContext context,
    HandleFactory handles,
    Multiplexer multiplexer,
    Subscribers subscribers,
    LongLeasePermits permits) {
  /**
   * Makes a template.
   *
   * @param tenant is asked at each call, and returns null if the pool has no tenants
   */
  public <K, V> RedisTemplate<K, V> template(
      Supplier<@Nullable String> tenant,
      Transactions transactions,
      RedisSerializer<K> keys,
      RedisSerializer<V> values) {
    return new DefaultRedisTemplate<>(
        new CommandRouter(this, tenant, transactions),
        new ByteConverter<>(keys),
        new ByteConverter<>(values));
  }
}
