package io.cistern.redis.internal;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;

/** The types of connection, each of which has a pool. */
enum Kind {
  STANDALONE("standalone"),
  PUBSUB("pubsub"),
  MASTER_REPLICA("master-replica"),
  SENTINEL("sentinel"),
  CLUSTER("cluster"),
  /** The template's: standalone or cluster, as the server turns out to be. */
  SHARED("shared");

  final String label;

  Kind(String label) {
    this.label = label;
  }

  static Kind of(Class<?> type) {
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
