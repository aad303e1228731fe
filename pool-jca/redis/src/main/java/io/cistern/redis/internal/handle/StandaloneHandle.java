package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;

/** The handle of a connection to one server, or to one node of a borrowed cluster connection. */
@Forwarding
public abstract class StandaloneHandle extends DataHandle<StatefulRedisConnection<Object, Object>> {
  StandaloneHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  StandaloneHandle(ConnectionHandle<?> owner, StatefulRedisConnection<Object, Object> node) {
    super(owner, node);
    pooled.borrower().reachesOtherNodes = true;
    owner.change("nodes", () -> {}, () -> pooled.borrower().reachesOtherNodes = false);
  }
}
