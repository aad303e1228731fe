package io.cistern.redis.internal;

import io.cistern.PoolMonitor;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import java.util.concurrent.CompletableFuture;

/** A factory for a host that must find its pool anew at each call, as a server does. */
public interface DelegatingFactory extends RedisConnectionFactory {
  /** Returns the factory of the pool that serves the current call. */
  RedisConnectionFactory delegate();

  @Override
  default <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec) {
    return delegate().getConnection(codec);
  }

  @Override
  default <T extends StatefulConnection<?, ?>> T getConnection(
      Class<T> type, RedisCodec<?, ?> codec) {
    return delegate().getConnection(type, codec);
  }

  @Override
  default PoolMonitor monitor() {
    return delegate().monitor();
  }

  @Override
  default <T extends StatefulConnection<?, ?>> CompletableFuture<T> getConnectionAsync(
      Class<T> type, RedisCodec<?, ?> codec) {
    return delegate().getConnectionAsync(type, codec);
  }

  @Override
  default <T> T unwrap(Class<T> type) {
    return type.isInstance(this) ? type.cast(this) : delegate().unwrap(type);
  }

  @Override
  default RedisClient getRedisClient() {
    return delegate().getRedisClient();
  }

  @Override
  default RedisTemplate<String, String> template() {
    return delegate().template();
  }

  @Override
  default <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values) {
    return delegate().template(keys, values);
  }

  @Override
  default RedisConnectionFactory forKey(String key) {
    return delegate().forKey(key);
  }
}
