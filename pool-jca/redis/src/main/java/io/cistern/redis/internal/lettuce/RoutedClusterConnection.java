package io.cistern.redis.internal.lettuce;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisAdvancedClusterAsyncCommandsImpl;
import io.lettuce.core.cluster.RedisAdvancedClusterReactiveCommandsImpl;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisAdvancedClusterAsyncCommands;
import io.lettuce.core.cluster.api.push.RedisClusterPushListener;
import io.lettuce.core.cluster.api.reactive.RedisAdvancedClusterReactiveCommands;
import io.lettuce.core.cluster.api.sync.RedisAdvancedClusterCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.ConnectionIntent;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A connection to a cluster, on a route. The subclass says how single nodes are reached. */
@SuppressWarnings("deprecation") // Lettuce's reactive(), which connections must still offer.
public abstract class RoutedClusterConnection<K, V> extends RoutedChannel<K, V>
    implements StatefulRedisClusterConnection<K, V> {
  protected RoutedClusterConnection(CommandRoute route, RedisCodec<K, V> codec) {
    super(route, codec);
  }

  /** Returns the borrowed connection for work that the route cannot do. */
  protected abstract CompletableFuture<StatefulRedisClusterConnection<K, V>> own();

  @Override
  public final RedisAdvancedClusterCommands<K, V> sync() {
    RedisAdvancedClusterCommands<K, V> routed =
        syncHandler(routedAsync(), RedisAdvancedClusterCommands.class);
    return RoutedApis.cluster(
        RedisAdvancedClusterCommands.class,
        routed,
        () -> ownApi(StatefulRedisClusterConnection::sync));
  }

  @Override
  public final RedisAdvancedClusterAsyncCommands<K, V> async() {
    return RoutedApis.cluster(
        RedisAdvancedClusterAsyncCommands.class,
        routedAsync(),
        () -> ownApi(StatefulRedisClusterConnection::async));
  }

  @Override
  public final RedisAdvancedClusterReactiveCommands<K, V> reactive() {
    RedisAdvancedClusterReactiveCommands<K, V> routed =
        new RedisAdvancedClusterReactiveCommandsImpl<>(this, codec);
    return RoutedApis.cluster(
        RedisAdvancedClusterReactiveCommands.class,
        routed,
        () -> ownApi(StatefulRedisClusterConnection::reactive));
  }

  private RedisAdvancedClusterAsyncCommands<K, V> routedAsync() {
    return new RedisAdvancedClusterAsyncCommandsImpl<>(this, codec);
  }

  private <A> CompletableFuture<A> ownApi(Function<StatefulRedisClusterConnection<K, V>, A> api) {
    return Futures.map(own(), api, unused -> {});
  }

  @Override
  public final CompletableFuture<StatefulRedisConnection<K, V>> getConnectionAsync(
      String nodeId, ConnectionIntent intent) {
    return CompletableFuture.completedFuture(getConnection(nodeId, intent));
  }

  @Override
  public final CompletableFuture<StatefulRedisConnection<K, V>> getConnectionAsync(
      String host, int port, ConnectionIntent intent) {
    return CompletableFuture.completedFuture(getConnection(host, port, intent));
  }

  @Override
  public final void addListener(RedisClusterPushListener listener) {
    Futures.await(own(), 0).addListener(listener);
  }

  @Override
  public final void removeListener(RedisClusterPushListener listener) {
    Futures.await(own(), 0).removeListener(listener);
  }
}
