package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.BorrowerSettings;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import org.jspecify.annotations.Nullable;

/** The handle of a connection to a master and its replicas. */
@Forwarding
public abstract class MasterReplicaHandle
    extends DataHandle<StatefulRedisMasterReplicaConnection<Object, Object>>
    implements StatefulRedisMasterReplicaConnection<Object, Object> {
  MasterReplicaHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    super(slot, codec);
  }

  @Forwarding.To
  final StatefulRedisMasterReplicaConnection<Object, Object> masterReplica() {
    return lent();
  }

  @Override
  public final void setReadFrom(ReadFrom readFrom) {
    ReadFrom before = lent().getReadFrom();
    if (usesReplicas(readFrom) && pooled.hasSelectedDatabase()) {
      throw new RedisException(BorrowerSettings.SELECT_MISSES_REPLICAS);
    }
    change("readFrom", () -> readFrom(readFrom), () -> readFrom(before));
  }

  private void readFrom(ReadFrom readFrom) {
    pooled.borrower().reachesOtherNodes = usesReplicas(readFrom);
    raw.setReadFrom(readFrom);
  }

  private static boolean usesReplicas(@Nullable ReadFrom readFrom) {
    return readFrom != null && readFrom != ReadFrom.UPSTREAM;
  }
}
