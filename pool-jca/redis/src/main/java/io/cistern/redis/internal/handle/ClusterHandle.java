package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.api.CommandsFactory;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisAdvancedClusterAsyncCommands;
import io.lettuce.core.cluster.api.push.RedisClusterPushListener;
import io.lettuce.core.cluster.api.reactive.RedisAdvancedClusterReactiveCommands;
import io.lettuce.core.cluster.api.sync.RedisAdvancedClusterCommands;
import io.lettuce.core.codec.RedisCodec;
import java.util.concurrent.CompletableFuture;

/** The handle of a cluster connection. The node connections that it returns share its lease. */
@Forwarding
@SuppressWarnings("deprecation") // Lettuce's reactive(), which handles must still offer.
public abstract class ClusterHandle
    extends ConnectionHandle<StatefulRedisClusterConnection<Object, Object>>
    implements StatefulRedisClusterConnection<Object, Object> {
  ClusterHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  @Forwarding.To
  final StatefulRedisClusterConnection<Object, Object> cluster() {
    return lent();
  }

  @Forwarding.Result
  final StatefulRedisConnection<Object, Object> node(StatefulRedisConnection<Object, Object> node) {
    return new ForwardingStandaloneHandle(this, node);
  }

  @Forwarding.Result
  final CompletableFuture<StatefulRedisConnection<Object, Object>> futureNode(
      CompletableFuture<StatefulRedisConnection<Object, Object>> connecting) {
    return connecting.thenApply(this::node);
  }

  /** Commands given to the writer are not observed, so the connection is not lent again. */
  @Forwarding.Result
  final RedisChannelWriter writer(RedisChannelWriter writer) {
    pooled.preventReuse();
    return writer;
  }

  @Override
  public final RedisAdvancedClusterCommands<Object, Object> sync() {
    return syncApi(raw.sync());
  }

  @Override
  public final RedisAdvancedClusterAsyncCommands<Object, Object> async() {
    return asyncApi(raw.async());
  }

  @Override
  public final RedisAdvancedClusterReactiveCommands<Object, Object> reactive() {
    return reactiveApi(raw.reactive());
  }

  @Override
  @SuppressWarnings("unchecked")
  public final <T> T commands(
      CommandsFactory<StatefulRedisClusterConnection<Object, Object>, T> factory) {
    // Lettuce's own API would reach the nodes through getChannelWriter().
    return factory.key().equals(RedisAdvancedClusterReactiveCommands.factory().key())
        ? (T) reactive()
        : made(factory.key(), factory);
  }

  @Override
  public final void setReadFrom(ReadFrom readFrom) {
    ReadFrom before = lent().getReadFrom();
    change("readFrom", () -> raw.setReadFrom(readFrom), () -> raw.setReadFrom(before));
  }

  @Override
  public final void addListener(RedisClusterPushListener listener) {
    listen(RedisClusterPushListener.class, listener, raw::addListener, raw::removeListener);
  }

  @Override
  public final void removeListener(RedisClusterPushListener listener) {
    unlisten(RedisClusterPushListener.class, listener, raw::removeListener);
  }
}
