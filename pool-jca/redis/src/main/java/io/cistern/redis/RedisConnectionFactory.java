package io.cistern.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;

/**
 * Lends Lettuce connections, from one pool for each type of connection. Closing a connection gives
 * it back. Failures are Lettuce's own {@link io.lettuce.core.RedisException}s. Safe for any number
 * of threads.
 */
public interface RedisConnectionFactory {
  /** Borrows a standalone connection whose keys and values are UTF-8 strings. */
  default StatefulRedisConnection<String, String> getConnection() {
    return getConnection(StringCodec.UTF8);
  }

  /** Borrows a standalone connection with the given codec. */
  <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec);

  /**
   * Borrows a connection whose keys and values are UTF-8 strings.
   *
   * @param type {@code StatefulRedisConnection}, {@code StatefulRedisPubSubConnection}, {@code
   *     StatefulRedisMasterReplicaConnection}, {@code StatefulRedisSentinelConnection} or {@code
   *     StatefulRedisClusterConnection}
   */
  default <T extends StatefulConnection<?, ?>> T getConnection(Class<T> type) {
    return getConnection(type, StringCodec.UTF8);
  }

  /** Borrows a connection with the given codec. All codecs share the type's pool. */
  <T extends StatefulConnection<?, ?>> T getConnection(Class<T> type, RedisCodec<?, ?> codec);

  /**
   * A client for this factory's URL, on the pool's threads. Its connections are outside the pool:
   * they are not counted, and their owner closes them. The client ends with the pool.
   */
  RedisClient getRedisClient();

  /** The template whose keys and values are UTF-8 strings. */
  RedisTemplate<String, String> template();

  /** A template with the given serializers. All templates share one connection. */
  <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values);

  /** The factory of one tenant, for whom {@code {key}} in the URL and user name stands. */
  RedisConnectionFactory forKey(String key);
}
