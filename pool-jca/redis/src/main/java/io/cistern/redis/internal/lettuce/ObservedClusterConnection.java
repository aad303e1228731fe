package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterPushHandler;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * A pooled cluster connection, which shows each command to an observer and keeps a socket to every
 * master. Its own socket carries the commands that have no key.
 */
final class ObservedClusterConnection<K, V> extends StatefulRedisClusterConnectionImpl<K, V> {
  private final ConnectionObserver owner;
  private final SocketObserver observer;
  private final Map<String, CompletableFuture<StatefulRedisConnection<K, V>>> masters =
      new ConcurrentHashMap<>();
  private volatile boolean started;

  ObservedClusterConnection(
      ConnectionObserver owner,
      RedisChannelWriter writer,
      ClusterPushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout) {
    super(writer, push, codec, timeout);
    this.owner = owner;
    observer = owner.observe(this, true);
  }

  @Override
  public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    return super.dispatch(observer.admit(command));
  }

  /** Sends the commands singly, since Lettuce's batch waits for sockets and reorders by slot. */
  @Override
  public Collection<RedisCommand<K, V, ?>> dispatch(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    List<RedisCommand<K, V, ?>> sent = new ArrayList<>(commands.size());
    observer.admitAll(commands).forEach(command -> sent.add(super.dispatch(command)));
    return sent;
  }

  /**
   * The commands of this connection's own socket fail only when the whole connection closes. The
   * other nodes get a second to answer first.
   */
  @Override
  public void deactivated() {
    super.deactivated();
    if (started && !isClosed()) {
      getResources().timer().newTimeout(due -> owner.closeSoon(), 1, TimeUnit.SECONDS);
    }
  }

  @Override
  public void setPartitions(Partitions partitions) {
    super.setPartitions(partitions);
    if (started && !owner.isBroken()) {
      follow(partitions);
    }
  }

  /** Connects to all masters. A master that is down fails only its own slots. */
  CompletableFuture<StatefulConnection<K, V>> start() {
    started = true;
    follow(getPartitions());
    return CompletableFuture.allOf(masters.values().toArray(CompletableFuture[]::new))
        .handle((nothing, failure) -> this);
  }

  private void follow(Partitions partitions) {
    for (RedisClusterNode node : partitions) {
      RedisURI uri = node.getUri();
      CompletableFuture<StatefulRedisConnection<K, V>> known = masters.get(node.getNodeId());
      if (!node.is(NodeFlag.FAIL) && node.is(NodeFlag.UPSTREAM) && known == null) {
        masters.put(node.getNodeId(), getConnectionAsync(uri.getHost(), uri.getPort()));
      } else if (node.is(NodeFlag.FAIL) && known != null) {
        // A failed node's socket may look alive, and would keep its commands until they time out.
        Futures.forget(
            known.thenAccept(socket -> ((ObservedNodeConnection<K, V>) socket).closeWriter()));
      }
    }
  }
}
