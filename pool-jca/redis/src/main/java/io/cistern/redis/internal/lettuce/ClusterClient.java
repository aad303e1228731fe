package io.cistern.redis.internal.lettuce;

import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.ClusterPushHandler;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.json.JsonParser;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A client for one cluster, which has the sockets of pooled connections observed. */
public final class ClusterClient extends RedisClusterClient {
  public ClusterClient(ClientResources resources, List<RedisURI> seeds) {
    super(resources, seeds);
  }

  /** Connects to the cluster and to all its masters, so that commands are sent in their order. */
  public CompletableFuture<StatefulConnection<Object, Object>> connect(SwitchableCodec codec) {
    return connectAsync(codec)
        .thenCompose(
            connection -> ((ObservedClusterConnection<Object, Object>) connection).start());
  }

  @Override
  protected <K, V, T extends RedisChannelHandler<K, V>> ConnectionFuture<T> initializeChannelAsync(
      ConnectionBuilder builder) {
    LongQueueShortcut.requestIfSuitable(builder, getOptions());
    return FullServerCheck.around(builder, () -> super.<K, V, T>initializeChannelAsync(builder));
  }

  @Override
  protected <K, V> StatefulRedisConnectionImpl<K, V> newStatefulRedisConnection(
      RedisChannelWriter writer,
      PushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout,
      Supplier<JsonParser> parser) {
    return codec instanceof SwitchableCodec pooled
        ? new ObservedNodeConnection<>(pooled.owner, writer, push, codec, timeout)
        : super.newStatefulRedisConnection(writer, push, codec, timeout, parser);
  }

  @Override
  protected <V, K> StatefulRedisClusterConnectionImpl<K, V> newStatefulRedisClusterConnection(
      RedisChannelWriter writer,
      ClusterPushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout,
      Supplier<JsonParser> parser) {
    return new ObservedClusterConnection<>(
        ((SwitchableCodec) codec).owner, writer, push, codec, timeout);
  }
}
