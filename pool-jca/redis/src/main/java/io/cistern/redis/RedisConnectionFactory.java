package io.cistern.redis;

import io.cistern.PoolMonitor;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.util.concurrent.CompletableFuture;

/**
 * Lends Lettuce connections, from one pool for each type of connection. Closing a connection gives
 * it back, after which the connection refuses all work.
 *
 * <p>Thread-safe. A borrowed connection may be used and closed by any thread. A borrow blocks for
 * at most {@code maxWaitMillis}, and throws {@link
 * io.lettuce.core.RedisCommandInterruptedException} if its thread is interrupted. In a pool with
 * tenants, a borrow throws {@link IllegalStateException} unless {@link #forKey} or a {@link
 * io.cistern.KeyScope} has chosen a tenant.
 */
public interface RedisConnectionFactory {
  /**
   * Borrows a standalone connection whose keys and values are UTF-8 strings.
   *
   * @throws io.lettuce.core.RedisConnectionException if no connection can be had within {@code
   *     maxWaitMillis}, or the pool is closed
   */
  default StatefulRedisConnection<String, String> getConnection() {
    return getConnection(StringCodec.UTF8);
  }

  /**
   * Borrows a standalone connection with the given codec.
   *
   * @throws io.lettuce.core.RedisConnectionException if no connection can be had within {@code
   *     maxWaitMillis}, or the pool is closed
   */
  <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec);

  /**
   * Borrows a connection whose keys and values are UTF-8 strings.
   *
   * @param type {@code StatefulRedisConnection}, {@code StatefulRedisPubSubConnection}, {@code
   *     StatefulRedisMasterReplicaConnection}, {@code StatefulRedisSentinelConnection} or {@code
   *     StatefulRedisClusterConnection}
   * @throws IllegalArgumentException for any other type
   * @throws io.lettuce.core.RedisConnectionException if the URL cannot serve the type, no
   *     connection can be had within {@code maxWaitMillis}, or the pool is closed
   */
  default <T extends StatefulConnection<?, ?>> T getConnection(Class<T> type) {
    return getConnection(type, StringCodec.UTF8);
  }

  /**
   * Borrows a connection with the given codec, and fails as {@link #getConnection(Class)} does. All
   * codecs share the type's pool.
   */
  <T extends StatefulConnection<?, ?>> T getConnection(Class<T> type, RedisCodec<?, ?> codec);

  /**
   * Borrows a standalone connection for UTF-8 strings, as {@link #getConnectionAsync(Class,
   * RedisCodec)} does.
   */
  @SuppressWarnings("unchecked")
  default CompletableFuture<StatefulRedisConnection<String, String>> getConnectionAsync() {
    return getConnectionAsync(
        (Class<StatefulRedisConnection<String, String>>) (Class<?>) StatefulRedisConnection.class,
        StringCodec.UTF8);
  }

  /**
   * Borrows without blocking a thread, in one queue with the borrowers that block. The future fails
   * with {@link io.lettuce.core.RedisConnectionException} where {@link #getConnection(Class)} would
   * throw it. Cancelling the future, or completing it as {@code orTimeout} does, ends the wait and
   * loses no connection. What is chained to the future may run on one of Lettuce's threads, and
   * must not wait.
   *
   * @throws IllegalArgumentException if there is no pool of the type
   */
  default <T extends StatefulConnection<?, ?>> CompletableFuture<T> getConnectionAsync(
      Class<T> type, RedisCodec<?, ?> codec) {
    // The default keeps an application's older implementation of this interface compiling.
    throw new UnsupportedOperationException(getClass().getName() + " has only blocking borrows");
  }

  /**
   * Returns a client for this factory's URL, which runs on the pool's threads and ends with the
   * pool. The client's connections are outside the pool: they are not counted, and their owner
   * closes them. This call reads the login on the calling thread, but does not connect.
   *
   * @throws io.lettuce.core.RedisException if the URL or the login cannot be had, the pool has made
   *     {@code maxKeys} clients, or the pool is closed
   */
  RedisClient getRedisClient();

  /**
   * Returns the thread-safe template whose keys and values are UTF-8 strings. This call does not
   * connect.
   */
  RedisTemplate<String, String> template();

  /**
   * Returns a thread-safe template with the given serializers. All of a tenant's templates share
   * one connection. This call does not connect.
   */
  <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values);

  /**
   * Returns the factory of one tenant, for whom {@code {key}} in the URL and the user name stands.
   * This call does not connect.
   *
   * @throws IllegalArgumentException if the pool has no tenants, or the key is not fit for its URL
   */
  RedisConnectionFactory forKey(String key);

  /**
   * Returns this factory, or the part of its pool, that has the given type. {@code
   * RedisClusterClient} gives a cluster's counterpart of {@link #getRedisClient}. Cistern's modules
   * for Spring Data Redis and Jedis reach the pool in this way, so a factory that wraps another
   * should pass the call on.
   *
   * @throws IllegalArgumentException if there is no such part
   */
  default <T> T unwrap(Class<T> type) {
    if (!type.isInstance(this)) {
      throw new IllegalArgumentException(
          getClass().getName() + " does not wrap a " + type.getName());
    }
    return type.cast(this);
  }

  /**
   * Returns the whole pool's counts and times, for a metrics library. This starts the pool if need
   * be, and does not connect.
   *
   * @throws io.cistern.SettingsException if the pool has yet to start, and its settings cannot be
   *     used
   */
  default PoolMonitor monitor() {
    // The default keeps an application's older implementation of this interface compiling.
    throw new UnsupportedOperationException(getClass().getName() + " does not implement monitor");
  }
}
