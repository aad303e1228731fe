package io.cistern.redis.internal.logical;

import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.CommandRoute;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.RoutedClusterConnection;
import io.cistern.redis.internal.lettuce.RoutedConnection;
import io.cistern.redis.internal.multiplex.ClusterTarget;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.ConnectionIntent;
import io.lettuce.core.protocol.RedisCommand;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A logical connection to a cluster. The connections to its single nodes share its session. */
final class LogicalClusterConnection<K, V> extends RoutedClusterConnection<K, V> {
  private final CommandSession session;
  private final Supplier<Partitions> partitions;
  private volatile @Nullable ReadFrom readFrom;

  LogicalClusterConnection(
      CommandSession session,
      RedisCodec<K, V> codec,
      Supplier<Partitions> partitions,
      @Nullable ReadFrom readFrom) {
    super(session, codec);
    this.session = session;
    this.partitions = partitions;
    this.readFrom = readFrom;
  }

  @Override
  protected CompletableFuture<StatefulRedisClusterConnection<K, V>> own() {
    return Futures.map(session.reserve(), this::asCluster, unused -> {});
  }

  @Override
  public StatefulRedisConnection<K, V> getConnection(String nodeId, ConnectionIntent intent) {
    return node(cluster -> cluster.getConnectionAsync(nodeId, intent));
  }

  @Override
  public StatefulRedisConnection<K, V> getConnection(
      String host, int port, ConnectionIntent intent) {
    return node(cluster -> cluster.getConnectionAsync(host, port, intent));
  }

  private StatefulRedisConnection<K, V> node(
      Function<
              StatefulRedisClusterConnection<K, V>,
              CompletableFuture<StatefulRedisConnection<K, V>>>
          socket) {
    ClusterTarget target =
        (connection, command) ->
            Futures.forget(
                socket
                    .apply(asCluster(connection))
                    .thenAccept(node -> ClusterTarget.dispatch(node, command))
                    .exceptionally(
                        failure -> {
                          command.completeExceptionally(
                              Objects.requireNonNullElse(failure.getCause(), failure));
                          return null;
                        }));
    CommandRoute route =
        new CommandRoute(getResources()) {
          @Override
          public void send(RedisCommand<?, ?, ?> command) {
            session.send(command, CommandEffect.of(command), target);
          }

          @Override
          public boolean isMulti() {
            return session.isMulti();
          }
        };
    return new RoutedConnection<>(route, getCodec());
  }

  @SuppressWarnings("unchecked")
  private StatefulRedisClusterConnection<K, V> asCluster(StatefulConnection<?, ?> connection) {
    return (StatefulRedisClusterConnection<K, V>) connection;
  }

  @Override
  public Partitions getPartitions() {
    return partitions.get();
  }

  @Override
  public void setReadFrom(ReadFrom changed) {
    Futures.await(own(), 0).setReadFrom(changed);
    readFrom = changed;
  }

  @Override
  public ReadFrom getReadFrom() {
    return Objects.requireNonNullElse(readFrom, ReadFrom.UPSTREAM);
  }
}
