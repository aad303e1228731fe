package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.lettuce.core.api.PubSubCommandsFactory;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.pubsub.RedisPubSubListener;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import io.lettuce.core.pubsub.api.reactive.RedisPubSubReactiveCommands;
import io.lettuce.core.pubsub.api.sync.RedisPubSubCommands;

/** The handle of a pub/sub connection. */
@Forwarding
@SuppressWarnings("deprecation") // Lettuce's reactive(), which handles must still offer.
public abstract class PubSubHandle extends DataHandle<StatefulRedisPubSubConnection<Object, Object>>
    implements StatefulRedisPubSubConnection<Object, Object> {
  PubSubHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  @Override
  public final RedisPubSubCommands<Object, Object> sync() {
    return syncApi(raw.sync());
  }

  @Override
  public final RedisPubSubAsyncCommands<Object, Object> async() {
    return asyncApi(raw.async());
  }

  @Override
  public final RedisPubSubReactiveCommands<Object, Object> reactive() {
    return reactiveApi(raw.reactive());
  }

  @Override
  public final <T> T commands(
      PubSubCommandsFactory<StatefulRedisPubSubConnection<Object, Object>, T> factory) {
    return made(factory.key(), factory);
  }

  @Override
  public final void addListener(RedisPubSubListener<Object, Object> listener) {
    listen(RedisPubSubListener.class, listener, raw::addListener, raw::removeListener);
  }

  @Override
  public final void removeListener(RedisPubSubListener<Object, Object> listener) {
    unlisten(RedisPubSubListener.class, listener, raw::removeListener);
  }
}
