package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.resource.ClientResources;
import java.util.List;
import java.util.function.Supplier;

/** A cluster client that never connects, for a library that asks a client for the topology. */
public final class TopologyClient extends RedisClusterClient {
  private final Supplier<Partitions> partitions;

  public TopologyClient(ClientResources resources, Supplier<Partitions> partitions) {
    super(
        resources, List.of(RedisURI.create("never-connects.invalid", RedisURI.DEFAULT_REDIS_PORT)));
    this.partitions = partitions;
  }

  @Override
  public Partitions getPartitions() {
    return partitions.get();
  }
}
