package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.lettuce.core.api.CommandsFactory;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.api.push.PushListener;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.RedisCodec;

/** What the handles of all kinds of {@link StatefulRedisConnection} share. */
@SuppressWarnings("deprecation") // Lettuce's reactive(), which handles must still offer.
public abstract class DataHandle<C extends StatefulRedisConnection<Object, Object>>
    extends ConnectionHandle<C> implements StatefulRedisConnection<Object, Object> {
  DataHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  DataHandle(ConnectionHandle<?> owner, C node) {
    super(owner, node);
  }

  @Forwarding.To
  final StatefulRedisConnection<Object, Object> data() {
    return lent();
  }

  @Override
  public RedisCommands<Object, Object> sync() {
    return syncApi(raw.sync());
  }

  @Override
  public RedisAsyncCommands<Object, Object> async() {
    return asyncApi(raw.async());
  }

  @Override
  public RedisReactiveCommands<Object, Object> reactive() {
    return reactiveApi(raw.reactive());
  }

  @Override
  public final <T> T commands(CommandsFactory<StatefulRedisConnection<Object, Object>, T> factory) {
    return made(factory.key(), factory);
  }

  @Override
  public final void addListener(PushListener listener) {
    listen(PushListener.class, listener, raw::addListener, raw::removeListener);
  }

  @Override
  public final void removeListener(PushListener listener) {
    unlisten(PushListener.class, listener, raw::removeListener);
  }
}
