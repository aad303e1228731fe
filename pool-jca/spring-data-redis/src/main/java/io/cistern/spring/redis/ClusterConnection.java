package io.cistern.spring.redis;

import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.Partitions;
import java.util.LinkedHashSet;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.data.redis.connection.ClusterCommandExecutor;
import org.springframework.data.redis.connection.ClusterNodeResourceProvider;
import org.springframework.data.redis.connection.ClusterTopology;
import org.springframework.data.redis.connection.ClusterTopologyProvider;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.lettuce.LettuceClusterConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConverters;

/** Spring's connection to a cluster, on a logical connection that closes with it. */
final class ClusterConnection extends LettuceClusterConnection {
  private final ConnectionScope scope;

  private ClusterConnection(
      ConnectionScope scope,
      StatefulRedisClusterConnection<byte[], byte[]> cluster,
      ClusterTopologyProvider topology,
      AsyncTaskExecutor executor) {
    super(
        cluster,
        scope,
        topology,
        new ClusterCommandExecutor(
            topology, new Nodes(cluster), ConnectionScope.EXCEPTIONS::convert, executor),
        ConnectionScope.NO_TIMEOUT);
    this.scope = scope;
  }

  /** The executor runs the commands that go to several nodes. */
  static ClusterConnection of(ConnectionScope scope, AsyncTaskExecutor executor) {
    var cluster = (StatefulRedisClusterConnection<byte[], byte[]>) scope.logical;
    return new ClusterConnection(scope, cluster, () -> topologyOf(cluster), executor);
  }

  private static ClusterTopology topologyOf(StatefulRedisClusterConnection<?, ?> cluster) {
    Partitions partitions = ConnectionScope.translating(cluster::getPartitions);
    return new ClusterTopology(
        new LinkedHashSet<>(LettuceConverters.partitionsToClusterNodes(partitions)));
  }

  @Override
  public void openPipeline() {
    scope.reserve();
    super.openPipeline();
  }

  @Override
  public void close() {
    try {
      super.close();
    } finally {
      scope.logical.close();
    }
  }

  private record Nodes(StatefulRedisClusterConnection<byte[], byte[]> cluster)
      implements ClusterNodeResourceProvider {
    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The signature is Spring's.
    public <S> S getResourceForSpecificNode(RedisClusterNode node) {
      return (S) cluster.getConnection(node.getRequiredHost(), node.getRequiredPort()).sync();
    }

    @Override
    public void returnResourceForSpecificNode(RedisClusterNode node, Object resource) {}
  }
}
