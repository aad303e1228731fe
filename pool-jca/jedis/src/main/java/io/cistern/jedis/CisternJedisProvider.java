package io.cistern.jedis;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.logical.LogicalConnections;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.providers.ConnectionProvider;

/**
 * Gives Jedis's own client its connections from a Cistern pool. Thread-safe.
 *
 * <pre>{@code
 * RedisClient jedis = RedisClient.builder().connectionProvider(new CisternJedisProvider(pool)).build();
 * }</pre>
 *
 * <p>The URL, the login, TLS and the timeouts are the pool's settings. A connection belongs to the
 * tenant that is current when Jedis asks for it. Failures are Jedis's exceptions.
 */
public final class CisternJedisProvider implements ConnectionProvider {
  private final RedisConnectionFactory pool;

  /**
   * Makes a provider, and does not connect.
   *
   * @param pool a {@link io.cistern.redis.CisternRedis}, or a pool from JNDI
   */
  public CisternJedisProvider(RedisConnectionFactory pool) {
    this.pool = requireNonNull(pool, "pool");
  }

  /** Returns a connection, which takes nothing from the pool before its first command. */
  @Override
  public Connection getConnection() {
    LogicalConnections connections = LogicalConnections.of(pool);
    try {
      return new PoolConnection(connections.forCurrentTenant());
    } catch (IllegalStateException noTenant) {
      // Jedis's builder takes a connection only to ask for its protocol, outside any tenant's
      // scope.
      return new PoolConnection(connections);
    }
  }

  @Override
  public Connection getConnection(CommandArguments arguments) {
    return getConnection();
  }

  /** Does nothing, since the pool has its own owner. */
  @Override
  public void close() {}
}
