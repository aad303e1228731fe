package io.cistern.spring.redis;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.logical.LogicalConnections;
import io.cistern.redis.internal.logical.Sharing;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;
import org.springframework.data.redis.connection.lettuce.LettuceConverters;

/**
 * Spring Data Redis's blocking and reactive connection factory, on a Cistern pool. Thread-safe.
 *
 * <p>The URL, the login, TLS and the timeouts are the pool's settings. The inherited setters refuse
 * another server, database or password, and those that tune the client have no effect. The factory
 * learns from the first connection whether the URL leads to a cluster. It never closes the pool.
 * Outside a Spring context, call {@link #start} first.
 *
 * <p>A connection belongs to the tenant that is current when it is made, or for a reactive one,
 * when it is first used. The factory is a {@link LettuceConnectionFactory} because Spring's
 * listener container, its reactive API and Spring Session depend on that type.
 */
public class CisternRedisConnectionFactory extends LettuceConnectionFactory {
  private final RedisConnectionFactory pool;
  private volatile Sharing sharing = new Sharing(true, null, true);
  private volatile boolean shareNativeConnection = true;
  private volatile LettuceConnection.PipeliningFlushPolicy flushPolicy =
      LettuceConnection.PipeliningFlushPolicy.flushEachCommand();
  private volatile AsyncTaskExecutor executor = new SimpleAsyncTaskExecutor("cistern-cluster-");

  /**
   * Makes a factory, and does not connect.
   *
   * @param pool a {@link io.cistern.redis.CisternRedis}, or a pool from JNDI
   */
  public CisternRedisConnectionFactory(RedisConnectionFactory pool) {
    this.pool = requireNonNull(pool, "pool");
  }

  /**
   * Returns a factory for one tenant, which has this factory's options and has been started. It
   * holds nothing, and need not be stopped.
   *
   * @throws IllegalArgumentException if the pool has no tenants, or the key is not fit for its URL
   */
  public CisternRedisConnectionFactory forKey(String key) {
    CisternRedisConnectionFactory tenant = new CisternRedisConnectionFactory(pool.forKey(key));
    tenant.sharing = sharing;
    tenant.shareNativeConnection = shareNativeConnection;
    tenant.flushPolicy = flushPolicy;
    tenant.executor = executor;
    tenant.setConvertPipelineAndTxResults(getConvertPipelineAndTxResults());
    tenant.start();
    return tenant;
  }

  /**
   * Chooses the nodes that answer reads, or the masters for null. With any other choice, each
   * connection in use borrows a pooled connection of its own.
   */
  public void setReadFrom(@Nullable ReadFrom readFrom) {
    sharing = new Sharing(shareNativeConnection, readFrom, true);
  }

  /** With false, each connection in use borrows a pooled connection of its own. */
  @Override
  public void setShareNativeConnection(boolean share) {
    shareNativeConnection = share;
    setReadFrom(sharing.readFrom());
  }

  /** Returns false, since the pool does the sharing and Spring must close each connection. */
  @Override
  public boolean getShareNativeConnection() {
    return false;
  }

  @Override
  public void setPipeliningFlushPolicy(LettuceConnection.PipeliningFlushPolicy policy) {
    flushPolicy = requireNonNull(policy, "policy");
  }

  @Override
  public void setExecutor(AsyncTaskExecutor executor) {
    this.executor = requireNonNull(executor, "executor");
  }

  @Override
  public void start() {
    super.start();
    if (getEagerInitialization()) {
      initConnection();
    }
  }

  @Override
  public RedisConnection getConnection() {
    if (!isRunning()) {
      throw new IllegalStateException("CisternRedisConnectionFactory is not running: call start()");
    }
    ConnectionScope scope =
        ConnectionScope.translating(
            () -> new ConnectionScope(connections().forCurrentTenant(), sharing));
    LettuceConnection connection =
        scope.logical instanceof StatefulRedisClusterConnection
            ? ClusterConnection.of(scope, executor)
            : new ServerConnection(scope, shareNativeConnection);
    connection.setPipeliningFlushPolicy(flushPolicy);
    connection.setConvertPipelineAndTxResults(getConvertPipelineAndTxResults());
    return connection;
  }

  @Override
  public RedisClusterConnection getClusterConnection() {
    if (getConnection() instanceof RedisClusterConnection cluster) {
      return cluster;
    }
    throw new InvalidDataAccessApiUsageException("The pool's URL leads to no cluster");
  }

  /** The first call connects to find out, once the factory has been started. */
  @Override
  public boolean isClusterAware() {
    return isRunning() && ConnectionScope.translating(() -> connections().isCluster());
  }

  /** Returns a cluster's present nodes, without the login. */
  @Override
  public @Nullable RedisClusterConfiguration getClusterConfiguration() {
    if (!isClusterAware()) {
      return null;
    }
    RedisClusterConfiguration cluster = new RedisClusterConfiguration();
    LettuceConverters.partitionsToClusterNodes(partitions()).forEach(cluster::addClusterNode);
    return cluster;
  }

  @Override
  public boolean isRedisSentinelAware() {
    return getSentinelConfiguration() != null;
  }

  /** Returns the Sentinels that the URL names, without their login. */
  @Override
  public @Nullable RedisSentinelConfiguration getSentinelConfiguration() {
    RedisURI url = connections().url().orElse(null);
    if (url == null || url.getSentinels().isEmpty()) {
      return null;
    }
    RedisSentinelConfiguration sentinels =
        new RedisSentinelConfiguration().master(url.getSentinelMasterId());
    url.getSentinels().forEach(node -> sentinels.sentinel(node.getHost(), node.getPort()));
    sentinels.setDatabase(url.getDatabase());
    return sentinels;
  }

  /** Spring Session names the channels of its keyspace events after the database. */
  @Override
  public int getDatabase() {
    return connections().url().map(RedisURI::getDatabase).orElse(0);
  }

  @Override
  public long getTimeout() {
    return connections().commandTimeout().toMillis();
  }

  /** Returns the URL's host, or the first of several. */
  @Override
  public String getHostName() {
    return connections().firstNode().map(RedisURI::getHost).orElseGet(super::getHostName);
  }

  @Override
  public int getPort() {
    return connections().firstNode().map(RedisURI::getPort).orElseGet(super::getPort);
  }

  /** Returns a copy of the server's address and database, without the login. */
  @Override
  public RedisStandaloneConfiguration getStandaloneConfiguration() {
    RedisStandaloneConfiguration server =
        new RedisStandaloneConfiguration(getHostName(), getPort());
    server.setDatabase(getDatabase());
    return server;
  }

  @Override
  public boolean isUseSsl() {
    return connections().url().map(RedisURI::isSsl).orElse(false);
  }

  @Override
  public @Nullable String getClientName() {
    return connections().url().map(RedisURI::getClientName).orElse(null);
  }

  /** Refuses another database than the pool's, whose writes would go to the wrong one. */
  @Override
  public void setDatabase(int database) {
    requireUnchanged("database", getDatabase(), database);
  }

  @Override
  @Deprecated
  public void setHostName(String host) {
    requireUnchanged("host", getHostName(), host);
  }

  @Override
  @Deprecated
  public void setPort(int port) {
    requireUnchanged("port", getPort(), port);
  }

  @Override
  @Deprecated
  public void setUseSsl(boolean tls) {
    requireUnchanged("use of TLS", isUseSsl(), tls);
  }

  @Override
  @Deprecated
  public void setPassword(String password) {
    throw unchangeable("password");
  }

  private static void requireUnchanged(String setting, Object present, Object wanted) {
    if (!Objects.equals(present, wanted)) {
      throw unchangeable(setting);
    }
  }

  private static InvalidDataAccessApiUsageException unchangeable(String setting) {
    return new InvalidDataAccessApiUsageException(
        "The "
            + setting
            + " is a setting of Cistern's pool, which its factory cannot change. Set it on the pool."
            + " For several databases or hosts, put {key} in the pool's URL and use forKey");
  }

  /** Returns the pool's client for connections outside the pool. */
  @Override
  public AbstractRedisClient getNativeClient() {
    return isClusterAware() ? pool.unwrap(RedisClusterClient.class) : pool.getRedisClient();
  }

  @Override
  public void initConnection() {
    validateConnection();
  }

  /** Throws unless Redis answers. The pool replaces a broken connection by itself. */
  @Override
  public void validateConnection() {
    try (RedisConnection connection = getConnection()) {
      connection.ping();
    }
  }

  /** Spring's reactive cluster connection asks this client for the topology, and for no more. */
  @Override
  protected AbstractRedisClient createClient() {
    return connections().topologyClient(this::partitions);
  }

  /** The provider serves the reactive connections and the connections to Sentinels. */
  @Override
  protected LettuceConnectionProvider doCreateConnectionProvider(
      AbstractRedisClient client, RedisCodec<?, ?> unused) {
    return new LettuceConnectionProvider() {
      @Override
      public <T extends StatefulConnection<?, ?>> CompletionStage<T> getConnectionAsync(
          Class<T> type) {
        if (type.equals(StatefulRedisSentinelConnection.class)) {
          return pool.getConnectionAsync(type, StringCodec.UTF8);
        }
        return CompletableFuture.completedFuture(
            type.cast(
                type.equals(StatefulRedisPubSubConnection.class)
                    ? connections().openPubSub(ByteBufferCodec.INSTANCE)
                    : connections().open(ByteBufferCodec.INSTANCE, sharing)));
      }
    };
  }

  private Partitions partitions() {
    return ConnectionScope.translating(() -> connections().partitions());
  }

  private LogicalConnections connections() {
    return LogicalConnections.of(pool);
  }
}
