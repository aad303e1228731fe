package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.lettuce.core.api.CommandsFactory;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import io.lettuce.core.sentinel.api.async.RedisSentinelAsyncCommands;
import io.lettuce.core.sentinel.api.reactive.RedisSentinelReactiveCommands;
import io.lettuce.core.sentinel.api.sync.RedisSentinelCommands;

/** The handle of a connection to a Sentinel. */
@Forwarding
@SuppressWarnings("deprecation") // Lettuce's reactive(), which handles must still offer.
public abstract class SentinelHandle
    extends ConnectionHandle<StatefulRedisSentinelConnection<Object, Object>>
    implements StatefulRedisSentinelConnection<Object, Object> {
  SentinelHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  @Override
  public final RedisSentinelCommands<Object, Object> sync() {
    return syncApi(raw.sync());
  }

  @Override
  public final RedisSentinelAsyncCommands<Object, Object> async() {
    return asyncApi(raw.async());
  }

  @Override
  public final RedisSentinelReactiveCommands<Object, Object> reactive() {
    return reactiveApi(raw.reactive());
  }

  @Override
  public final <T> T commands(
      CommandsFactory<StatefulRedisSentinelConnection<Object, Object>, T> factory) {
    return made(factory.key(), factory);
  }
}
