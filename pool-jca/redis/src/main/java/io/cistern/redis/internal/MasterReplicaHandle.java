package io.cistern.redis.internal;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import org.jspecify.annotations.Nullable;

@Forwarding
abstract class MasterReplicaHandle
    extends DataHandle<StatefulRedisMasterReplicaConnection<Object, Object>>
    implements StatefulRedisMasterReplicaConnection<Object, Object> {
  static final String SELECT_MISSES_REPLICAS =
      "SELECT reaches only the master, so replicas would read another database: name the database in the URL";

  MasterReplicaHandle(Slot<Link> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  @Forwarding.To
  final StatefulRedisMasterReplicaConnection<Object, Object> masterReplica() {
    return lent();
  }

  @Override
  public final void setReadFrom(ReadFrom readFrom) {
    ReadFrom before = lent().getReadFrom();
    if (usesReplicas(readFrom) && link.sessions.stream().anyMatch(s -> s.hasLeft(Effect.SELECT))) {
      throw new RedisException(SELECT_MISSES_REPLICAS);
    }
    change("readFrom", () -> readFrom(readFrom), () -> readFrom(before));
  }

  private void readFrom(ReadFrom readFrom) {
    link.reachesOtherNodes = usesReplicas(readFrom);
    raw.setReadFrom(readFrom);
  }

  private static boolean usesReplicas(@Nullable ReadFrom readFrom) {
    return readFrom != null && readFrom != ReadFrom.UPSTREAM;
  }
}
