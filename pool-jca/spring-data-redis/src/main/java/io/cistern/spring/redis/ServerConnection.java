package io.cistern.spring.redis;

import io.lettuce.core.api.StatefulRedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;

/** Spring's connection to one server, on a logical connection that closes with it. */
final class ServerConnection extends LettuceConnection {
  private final ConnectionScope scope;

  /**
   * Holds no pooled connection yet.
   *
   * @param shared whether Spring is to regard the connection as shared. Spring then refuses {@code
   *     select}, and lets a cursor go on after the close
   */
  ServerConnection(ConnectionScope scope, boolean shared) {
    super(
        shared ? (StatefulRedisConnection<byte[], byte[]>) scope.logical : null,
        scope,
        ConnectionScope.NO_TIMEOUT.toMillis(),
        0);
    this.scope = scope;
  }

  @Override
  public void openPipeline() {
    scope.reserve();
    super.openPipeline();
  }

  /** The caller waits for MULTI's reply anyway, so it may as well wait for the borrow itself. */
  @Override
  public void multi() {
    scope.reserve();
    super.multi();
  }

  @Override
  public void close() {
    try {
      super.close();
    } finally {
      scope.logical.close();
    }
  }
}
