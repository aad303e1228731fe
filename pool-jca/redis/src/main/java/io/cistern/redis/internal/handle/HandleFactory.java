package io.cistern.redis.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.connection.ClusterTenants;
import io.cistern.redis.internal.connection.ConnectionSource;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.connection.RestingMulti;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.codec.RedisCodec;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Borrows connections, and wraps each in the handle of its type. */
public final class HandleFactory {
  private final ConnectionSource source;
  private final ClusterTenants clusterTenants;

  public HandleFactory(ConnectionSource source, ClusterTenants clusterTenants) {
    this.source = source;
    this.clusterTenants = clusterTenants;
  }

  /** Returns the one deadline for all the waits of a call that begins now. */
  public Deadline deadline() {
    return source.deadline();
  }

  public ConnectionHandle<?> borrow(SubPoolKey key, RedisCodec<?, ?> codec) {
    requireNonNull(codec, "codec");
    return wrap(key, source.borrow(key), codec, false);
  }

  public ConnectionHandle<?> borrow(SubPoolKey key, RedisCodec<?, ?> codec, Deadline deadline) {
    return wrap(key, source.borrow(key, deadline), codec, false);
  }

  /** Borrows without blocking. Cancelling the future ends the wait. */
  public CompletableFuture<ConnectionHandle<?>> borrowAsync(
      SubPoolKey key, RedisCodec<?, ?> codec, Deadline deadline) {
    requireNonNull(codec, "codec");
    return Futures.map(
        source.borrowAsync(key, deadline),
        slot -> wrap(key, slot, codec, false),
        ConnectionHandle::close);
  }

  /** Borrows the type of connection that the tenant's commands go over: standalone or cluster. */
  public ConnectionHandle<?> borrowForData(
      @Nullable String tenant, RedisCodec<?, ?> codec, Deadline deadline) {
    return borrowForData(tenant, false, key -> borrow(key, codec, deadline));
  }

  /** Like {@link #borrowForData}, but the connection may be in a {@link RestingMulti}. */
  public ConnectionHandle<?> borrowForTransaction(
      @Nullable String tenant, RedisCodec<?, ?> codec, Deadline deadline) {
    return borrowForData(
        tenant, false, key -> wrap(key, source.borrow(key, deadline), codec, true));
  }

  /** Like {@link #borrowForData}, but from the connections that are kept for blocking commands. */
  public ConnectionHandle<?> borrowForBlocking(
      @Nullable String tenant, RedisCodec<?, ?> codec, Deadline deadline) {
    return borrowForData(tenant, true, key -> borrow(key, codec, deadline));
  }

  private ConnectionHandle<?> borrowForData(
      @Nullable String tenant, boolean blocking, Function<SubPoolKey, ConnectionHandle<?>> borrow) {
    LettuceResources.requireMayWait();
    boolean cluster = clusterTenants.isCluster(tenant);
    try {
      return borrow.apply(dataKey(tenant, cluster, blocking));
    } catch (RedisConnectionException e) {
      // A connect that finds the other kind of server records its finding before it fails.
      if (clusterTenants.isCluster(tenant) == cluster) {
        throw e;
      }
      return borrow.apply(dataKey(tenant, !cluster, blocking));
    }
  }

  private static SubPoolKey dataKey(@Nullable String tenant, boolean cluster, boolean blocking) {
    return new SubPoolKey(
        tenant, cluster ? ConnectionType.CLUSTER : ConnectionType.STANDALONE, blocking);
  }

  private static ConnectionHandle<?> wrap(
      SubPoolKey key,
      Slot<PooledRedisConnection> slot,
      RedisCodec<?, ?> codec,
      boolean takesMulti) {
    long lease = slot.lease();
    try {
      if (!takesMulti) {
        slot.connection().restingMulti().end();
      }
      return switch (key.type()) {
        case STANDALONE -> new ForwardingStandaloneHandle(slot, codec);
        case PUBSUB -> new ForwardingPubSubHandle(slot, codec);
        case MASTER_REPLICA -> new ForwardingMasterReplicaHandle(slot, codec);
        case SENTINEL -> new ForwardingSentinelHandle(slot, codec);
        case CLUSTER -> new ForwardingClusterHandle(slot, codec);
        case SHARED -> throw new IllegalArgumentException("The shared connection has no handle");
      };
    } catch (RuntimeException | Error e) {
      slot.failedLease = lease; // The housekeeper aborts the connection.
      throw e;
    }
  }
}
