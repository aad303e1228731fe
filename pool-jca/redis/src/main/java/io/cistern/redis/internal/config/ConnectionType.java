package io.cistern.redis.internal.config;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;

/** The types of connection, each of which has a pool. */
public enum ConnectionType {
  STANDALONE("standalone"),
  PUBSUB("pubsub"),
  MASTER_REPLICA("master-replica"),
  SENTINEL("sentinel"),
  CLUSTER("cluster"),
  /**
   * The template's multiplexed connection, which is standalone or cluster as the server requires.
   */
  SHARED("shared");

  private final String label;

  ConnectionType(String label) {
    this.label = label;
  }

  /** Returns the name that MBeans and messages show. */
  public String label() {
    return label;
  }

  public static ConnectionType of(Class<?> type) {
    if (type == StatefulRedisConnection.class) {
      return STANDALONE;
    } else if (type == StatefulRedisClusterConnection.class) {
      return CLUSTER;
    } else if (type == StatefulRedisPubSubConnection.class) {
      return PUBSUB;
    } else if (type == StatefulRedisMasterReplicaConnection.class) {
      return MASTER_REPLICA;
    } else if (type == StatefulRedisSentinelConnection.class) {
      return SENTINEL;
    }
    throw new IllegalArgumentException(
        "There is no pool of "
            + type.getName()
            + ". Ask for StatefulRedisConnection, StatefulRedisPubSubConnection,"
            + " StatefulRedisMasterReplicaConnection, StatefulRedisSentinelConnection or"
            + " StatefulRedisClusterConnection");
  }
}
