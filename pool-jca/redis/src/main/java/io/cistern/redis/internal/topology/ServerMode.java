package io.cistern.redis.internal.topology;

import io.cistern.redis.internal.config.ConnectionType;

/** What a server says that it is. */
enum ServerMode {
  STANDALONE("a standalone server", "StatefulRedisConnection"),
  CLUSTER("a cluster", "StatefulRedisClusterConnection"),
  SENTINEL("a Sentinel", "StatefulRedisSentinelConnection, or use a redis-sentinel:// URL");

  /** A type of connection was asked of a URL that cannot serve it. */
  static final class MismatchException extends Exception {
    private static final long serialVersionUID = 1L;

    MismatchException(String message) {
      super(message);
    }
  }

  private final String description;
  private final String advice;

  ServerMode(String description, String advice) {
    this.description = description;
    this.advice = advice;
  }

  /** Reads the mode in a reply to HELLO. A server that names none is taken to be standalone. */
  static ServerMode named(String mode) {
    return switch (mode) {
      case "cluster" -> CLUSTER;
      case "sentinel" -> SENTINEL;
      default -> STANDALONE;
    };
  }

  void requireServes(ConnectionType type) throws MismatchException {
    boolean serves =
        switch (type) {
          case STANDALONE, MASTER_REPLICA -> this == STANDALONE;
          case CLUSTER -> this == CLUSTER;
          case SENTINEL -> this == SENTINEL;
          case SHARED -> this != SENTINEL;
          case PUBSUB -> true;
        };
    if (!serves) {
      throw new MismatchException(
          "the URL leads to %s, which cannot serve a %s connection: ask for %s"
              .formatted(description, type.label(), advice));
    }
  }
}
