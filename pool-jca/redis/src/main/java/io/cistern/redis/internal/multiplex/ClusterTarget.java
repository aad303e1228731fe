package io.cistern.redis.internal.multiplex;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.protocol.RedisCommand;

/** Says where on a connection a command goes, if that connection leads to a cluster. */
public interface ClusterTarget {
  /** The cluster's connection chooses the node by the command's key. */
  ClusterTarget BY_KEY = ClusterTarget::dispatch;

  /** Sends the command, or fails it, or throws. This does not wait. */
  void send(StatefulConnection<?, ?> connection, RedisCommand<?, ?, ?> command);

  /** Sends a command that brings its own codec. */
  @SuppressWarnings("unchecked")
  static void dispatch(StatefulConnection<?, ?> connection, RedisCommand<?, ?, ?> command) {
    ((StatefulConnection<Object, Object>) connection)
        .dispatch((RedisCommand<Object, Object, ?>) command);
  }
}
