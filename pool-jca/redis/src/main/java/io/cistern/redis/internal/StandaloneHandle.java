package io.cistern.redis.internal;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;

/** The handle of a connection to one server, or to one node of a borrowed cluster connection. */
@Forwarding
abstract class StandaloneHandle extends DataHandle<StatefulRedisConnection<Object, Object>> {
  StandaloneHandle(Slot<Link> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  StandaloneHandle(Handle<?> owner, StatefulRedisConnection<Object, Object> node) {
    super(owner, node);
    link.reachesOtherNodes = true;
    owner.change("nodes", () -> {}, () -> link.reachesOtherNodes = false);
  }
}
