package io.cistern.redis.internal.connection;

/** Hears what a pooled connection learns about its server. Any thread may call. */
public interface ConnectionListener {
  /** A write was refused because the server is no longer a master. */
  void masterDemoted();

  /** All the connection's sockets have closed. This is called once. */
  void connectionClosed(PooledRedisConnection connection);
}
