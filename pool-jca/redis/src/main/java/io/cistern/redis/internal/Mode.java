package io.cistern.redis.internal;

/** What a server says that it is. */
enum Mode {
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

  Mode(String description, String advice) {
    this.description = description;
    this.advice = advice;
  }

  void requireServes(Kind kind) throws MismatchException {
    boolean serves =
        switch (kind) {
          case STANDALONE, MASTER_REPLICA -> this == STANDALONE;
          case CLUSTER -> this == CLUSTER;
          case SENTINEL -> this == SENTINEL;
          case SHARED -> this != SENTINEL;
          case PUBSUB -> true;
        };
    if (!serves) {
      throw new MismatchException(
          "the URL leads to %s, which cannot serve a %s connection: ask for %s"
              .formatted(description, kind.label, advice));
    }
  }
}
