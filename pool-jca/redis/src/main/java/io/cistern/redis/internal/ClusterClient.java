package io.cistern.redis.internal;

import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterPushHandler;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.json.JsonParser;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** As {@link NodeClient}, for one cluster. */
final class ClusterClient extends RedisClusterClient {
  ClusterClient(ClientResources resources, List<RedisURI> seeds) {
    super(resources, seeds);
  }

  /** Connects to the cluster and to all its masters, so that commands leave in their order. */
  CompletableFuture<Router<Object, Object>> connect(Link link) {
    return connectAsync(link.codec)
        .thenCompose(connection -> ((Router<Object, Object>) connection).start());
  }

  @Override
  protected <K, V, T extends RedisChannelHandler<K, V>> ConnectionFuture<T> initializeChannelAsync(
      ConnectionBuilder builder) {
    return FullServerCheck.around(builder, () -> super.<K, V, T>initializeChannelAsync(builder));
  }

  @Override
  protected <K, V> StatefulRedisConnectionImpl<K, V> newStatefulRedisConnection(
      RedisChannelWriter writer,
      PushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout,
      Supplier<JsonParser> parser) {
    return codec instanceof LinkCodec of
        ? new DataSocket<>(of.link, writer, push, codec, timeout)
        : super.newStatefulRedisConnection(writer, push, codec, timeout, parser);
  }

  @Override
  protected <V, K> StatefulRedisClusterConnectionImpl<K, V> newStatefulRedisClusterConnection(
      RedisChannelWriter writer,
      ClusterPushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout,
      Supplier<JsonParser> parser) {
    return new Router<>(((LinkCodec) codec).link, writer, push, codec, timeout);
  }

  /** A link's cluster connection. Its own socket carries the commands that have no key. */
  static final class Router<K, V> extends StatefulRedisClusterConnectionImpl<K, V> {
    private final Session session;
    private final Map<String, CompletableFuture<StatefulRedisConnection<K, V>>> masters =
        new ConcurrentHashMap<>();
    private volatile boolean started;

    Router(
        Link link,
        RedisChannelWriter writer,
        ClusterPushHandler push,
        RedisCodec<K, V> codec,
        Duration timeout) {
      super(writer, push, codec, timeout);
      session = new Session(link, this, true);
    }

    @Override
    public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
      return super.dispatch(session.admit(command));
    }

    /** One by one, since Lettuce's way waits for sockets, and reorders across slots. */
    @Override
    public Collection<RedisCommand<K, V, ?>> dispatch(
        Collection<? extends RedisCommand<K, V, ?>> commands) {
      List<RedisCommand<K, V, ?>> sent = new ArrayList<>(commands.size());
      session.admitAll(commands).forEach(command -> sent.add(super.dispatch(command)));
      return sent;
    }

    /** Only closing everything fails this socket's commands; the other nodes get time to answer. */
    @Override
    public void deactivated() {
      super.deactivated();
      if (started && !isClosed()) {
        getResources().timer().newTimeout(due -> session.link.closeSoon(), 1, TimeUnit.SECONDS);
      }
    }

    @Override
    public void setPartitions(Partitions partitions) {
      super.setPartitions(partitions);
      if (started && !session.link.isBroken()) {
        follow(partitions);
      }
    }

    CompletableFuture<Router<K, V>> start() {
      started = true;
      follow(getPartitions());
      // A master that is down fails only its own slots.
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
          // Its socket may look alive, and would keep its commands until they time out.
          Futures.forget(known.thenAccept(socket -> ((DataSocket<K, V>) socket).hangUp()));
        }
      }
    }
  }
}
