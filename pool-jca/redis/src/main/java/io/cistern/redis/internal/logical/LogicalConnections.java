package io.cistern.redis.internal.logical;

import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.Texts;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.config.RedisUrls;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.lettuce.OpaqueKeyword;
import io.cistern.redis.internal.lettuce.RoutedChannel;
import io.cistern.redis.internal.lettuce.RoutedConnection;
import io.cistern.redis.internal.lettuce.RoutedPubSubConnection;
import io.cistern.redis.internal.lettuce.TopologyClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one pool's logical connections, for one tenant or for the current one. Thread-safe. */
public final class LogicalConnections {
  private final LogicalServices services;
  private final Supplier<@Nullable String> tenant;

  /**
   * Holds nothing in the pool.
   *
   * @param tenant is asked at each call, and returns null if the pool has no tenants
   */
  public LogicalConnections(LogicalServices services, Supplier<@Nullable String> tenant) {
    this.services = services;
    this.tenant = tenant;
  }

  /** Returns those of the pool that now serves a factory. A server may replace that pool. */
  public static LogicalConnections of(RedisConnectionFactory factory) {
    return factory.unwrap(LogicalConnections.class);
  }

  /** Returns the connections of the current tenant, whichever tenant is current later. */
  public LogicalConnections forCurrentTenant() {
    String current = tenant.get();
    return current == null ? this : new LogicalConnections(services, () -> current);
  }

  /** Returns a logical connection to one server or to a cluster, as {@link #isCluster} says. */
  public <K, V> StatefulConnection<K, V> open(RedisCodec<K, V> codec, Sharing sharing) {
    boolean cluster = isCluster();
    CommandSession session = new CommandSession(services, tenant.get(), codec, cluster, sharing);
    return cluster
        ? new LogicalClusterConnection<>(
            session, codec, forCurrentTenant()::partitions, sharing.readFrom())
        : new RoutedConnection<>(session, codec);
  }

  /** Returns a pub/sub connection whose subscriptions outlast breaks and failovers. */
  public <K, V> StatefulRedisPubSubConnection<K, V> openPubSub(RedisCodec<K, V> codec) {
    services.context().requireRunning();
    PubSubSession<K, V> session = new PubSubSession<>(services, tenant.get(), codec);
    return new RoutedPubSubConnection<>(session, codec, session.listeners);
  }

  /** Waits until a logical connection has a pooled connection to itself, as a pipeline needs. */
  public static void reserve(StatefulConnection<?, ?> logical) {
    LettuceResources.requireMayWait();
    sessionOf(logical).awaitOwn();
  }

  /**
   * Sends opaque commands for a caller who reads their replies next, and may wait for those.
   * Failures are Lettuce's.
   */
  public static void exchange(
      StatefulConnection<?, ?> logical, List<? extends AsyncCommand<?, ?, ?>> commands) {
    sessionOf(logical).exchange(commands, true);
  }

  /** Sends the first part of a long pipeline. An {@link #exchange} must come before any wait. */
  public static void sendAhead(
      StatefulConnection<?, ?> logical, List<? extends AsyncCommand<?, ?, ?>> commands) {
    sessionOf(logical).exchange(commands, false);
  }

  private static CommandSession sessionOf(StatefulConnection<?, ?> logical) {
    return (CommandSession) ((RoutedChannel<?, ?>) logical).route();
  }

  /**
   * Waits for the reply to a command that was given to a logical connection. The pool keeps the
   * time, and failures are Lettuce's.
   */
  public static <T> T await(StatefulConnection<?, ?> logical, Future<T> reply) {
    ((RoutedChannel<?, ?>) logical).route().beforeWait(reply);
    return Futures.await(reply, 0);
  }

  /** Returns the name of a command whose replies the caller reads itself, in a transaction too. */
  public static ProtocolKeyword opaque(byte[] name) {
    return new OpaqueKeyword(name);
  }

  /**
   * Whether the tenant's URL leads to a cluster. The first call connects to find out. A thread that
   * must not wait takes a URL of several nodes for a cluster instead.
   */
  public boolean isCluster() {
    services.context().requireRunning();
    String current = tenant.get();
    Boolean known = services.clusterTenants().known(current);
    if (known != null) {
      return known;
    } else if (LettuceResources.isNonBlockingThread()) {
      return url().map(RedisUrls::namesSeveralNodes).orElse(false);
    }
    return services.multiplexer().connect(current) instanceof StatefulRedisClusterConnection;
  }

  /** Returns a cluster's topology. A thread that must not wait gets the last one known, if any. */
  public Partitions partitions() {
    String current = tenant.get();
    Partitions known = services.clusterTenants().partitions(current);
    if (known != null && LettuceResources.isNonBlockingThread()) {
      return known;
    } else if (services.multiplexer().connect(current)
        instanceof StatefulRedisClusterConnection<?, ?> cluster) {
      return cluster.getPartitions();
    }
    throw new RedisException(
        Texts.nameOf(services.context().name()) + ": the URL leads to no cluster");
  }

  /** Returns a client that can do nothing but ask the supplier for a cluster's topology. */
  public RedisClusterClient topologyClient(Supplier<Partitions> partitions) {
    return new TopologyClient(services.context().resources().get(), partitions);
  }

  /** Returns how long a command may take. */
  public Duration commandTimeout() {
    RedisSettings settings = services.context().settings();
    return RedisUrls.commandTimeout(settings.url(), settings);
  }

  /** Returns the server that {@link #url} names, or the first of several. */
  public Optional<RedisURI> firstNode() {
    return url().map(RedisUrls::firstNode);
  }

  /** Returns the pool's {@code url}, unless that depends on a tenant and there is none. */
  public Optional<RedisURI> url() {
    String url = services.context().settings().url();
    if (url == null || !url.contains(PoolSettings.KEY_PLACEHOLDER)) {
      return Optional.ofNullable(url).map(RedisUrls::parse);
    }
    try {
      return Optional.ofNullable(tenant.get())
          .map(key -> RedisUrls.parse(url.replace(PoolSettings.KEY_PLACEHOLDER, key)));
    } catch (IllegalStateException noTenant) {
      return Optional.empty();
    }
  }
}
