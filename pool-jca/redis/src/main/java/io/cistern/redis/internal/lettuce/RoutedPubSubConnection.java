package io.cistern.redis.internal.lettuce;

import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.pubsub.RedisPubSubAsyncCommandsImpl;
import io.lettuce.core.pubsub.RedisPubSubListener;
import io.lettuce.core.pubsub.RedisPubSubReactiveCommandsImpl;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import io.lettuce.core.pubsub.api.reactive.RedisPubSubReactiveCommands;
import io.lettuce.core.pubsub.api.sync.RedisPubSubCommands;
import java.util.Collection;

/** A pub/sub connection on a route, which tells the connection's listeners what happens. */
@SuppressWarnings("deprecation") // Lettuce's reactive(), which connections must still offer.
public final class RoutedPubSubConnection<K, V> extends RoutedConnection<K, V>
    implements StatefulRedisPubSubConnection<K, V> {
  private final Collection<RedisPubSubListener<K, V>> listeners;

  /** The collection must be thread-safe, since the route reads it. */
  public RoutedPubSubConnection(
      CommandRoute route, RedisCodec<K, V> codec, Collection<RedisPubSubListener<K, V>> listeners) {
    super(route, codec);
    this.listeners = listeners;
  }

  @Override
  public RedisPubSubCommands<K, V> sync() {
    return syncHandler(async(), RedisPubSubCommands.class);
  }

  @Override
  public RedisPubSubAsyncCommands<K, V> async() {
    return new RedisPubSubAsyncCommandsImpl<>(this, codec);
  }

  @Override
  public RedisPubSubReactiveCommands<K, V> reactive() {
    return new RedisPubSubReactiveCommandsImpl<>(this, codec);
  }

  @Override
  public void addListener(RedisPubSubListener<K, V> listener) {
    listeners.add(listener);
  }

  @Override
  public void removeListener(RedisPubSubListener<K, V> listener) {
    listeners.remove(listener);
  }
}
