package io.cistern.spring.redis;

import io.cistern.redis.internal.logical.LogicalConnections;
import io.cistern.redis.internal.logical.Sharing;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;
import org.springframework.data.redis.connection.lettuce.LettuceExceptionConverter;

/** The logical connection behind one of Spring's blocking connections, and that one's tenant. */
final class ConnectionScope implements LettuceConnectionProvider {
  /** Spring waits without a limit of its own, since the pool times each command. */
  static final Duration NO_TIMEOUT = Duration.ZERO;

  static final LettuceExceptionConverter EXCEPTIONS = new LettuceExceptionConverter();

  final StatefulConnection<byte[], byte[]> logical;
  private final LogicalConnections connections;

  ConnectionScope(LogicalConnections connections, Sharing sharing) {
    this.connections = connections;
    logical = connections.open(ByteArrayCodec.INSTANCE, sharing);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> T getConnection(Class<T> type) {
    return type.cast(
        type.equals(StatefulRedisPubSubConnection.class)
            ? connections.openPubSub(ByteArrayCodec.INSTANCE)
            : logical);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> CompletionStage<T> getConnectionAsync(Class<T> type) {
    return CompletableFuture.completedFuture(getConnection(type));
  }

  /** Spring also releases its connection when it subscribes, and may use it again afterwards. */
  @Override
  public void release(StatefulConnection<?, ?> connection) {
    if (connection != logical) {
      connection.close();
    }
  }

  /**
   * Borrows a connection. A pipeline may be long, and would hold up the callers who share a
   * connection.
   */
  void reserve() {
    translating(
        () -> {
          LogicalConnections.reserve(logical);
          return logical;
        });
  }

  /** Runs work that may have to connect, and fails with Spring's exceptions. */
  static <T> T translating(Supplier<T> work) {
    try {
      return work.get();
    } catch (RedisConnectionException e) {
      throw new RedisConnectionFailureException(String.valueOf(e.getMessage()), e);
    } catch (RedisException e) {
      DataAccessException translated = EXCEPTIONS.convert(e);
      throw translated != null ? translated : e;
    }
  }
}
