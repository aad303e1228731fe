package io.cistern.redis.internal.lettuce;

import static io.cistern.internal.text.Log.LOG;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionFuture;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.DefaultEndpoint;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.pubsub.PubSubEndpoint;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnectionImpl;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.sentinel.StatefulRedisSentinelConnectionImpl;
import java.lang.System.Logger.Level;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A client for single servers, which has the sockets of pooled connections observed. */
public class NodeClient extends RedisClient {
  public NodeClient(ClientResources resources, RedisURI uri, ClientOptions options) {
    super(resources, uri);
    setOptions(options);
  }

  /**
   * Lettuce may end a handshake on another thread, and report success before the event loop has
   * marked the socket as connected. A command sent in between would be rejected, so the result also
   * waits for that mark.
   */
  @Override
  protected <K, V, T extends RedisChannelHandler<K, V>> ConnectionFuture<T> initializeChannelAsync(
      ConnectionBuilder builder) {
    LongQueueShortcut.requestIfSuitable(builder, getOptions());
    CompletableFuture<Void> settled = new CompletableFuture<>();
    builder
        .connection()
        .addListener(
            new RedisConnectionStateListener() {
              @Override
              public void onRedisConnected(
                  RedisChannelHandler<?, ?> socket, SocketAddress address) {
                settled.complete(null);
              }

              @Override
              public void onRedisDisconnected(RedisChannelHandler<?, ?> socket) {
                settled.complete(null);
              }
            });
    ConnectionFuture<T> handshake =
        FullServerCheck.around(builder, () -> super.<K, V, T>initializeChannelAsync(builder));
    return handshake.thenCompose(socket -> settled.thenApply(nothing -> socket));
  }

  /**
   * Closes the client's sockets. The wait is bounded, as another pool may hold up an event loop.
   */
  public final void stop() {
    try {
      Futures.await(shutdownAsync(0, 2, TimeUnit.SECONDS), TimeUnit.SECONDS.toNanos(5));
    } catch (RedisException e) {
      LOG.log(Level.DEBUG, "A Redis client did not stop in time", e);
    }
  }

  @Override
  protected DefaultEndpoint createEndpoint() {
    return new BatchingEndpoint(getOptions(), getResources());
  }

  @Override
  protected <K, V> StatefulRedisConnectionImpl<K, V> newStatefulRedisConnection(
      RedisChannelWriter writer, PushHandler push, RedisCodec<K, V> codec, Duration timeout) {
    return codec instanceof SwitchableCodec pooled
        ? new ObservedNodeConnection<>(pooled.owner, writer, push, codec, timeout)
        : super.newStatefulRedisConnection(writer, push, codec, timeout);
  }

  @Override
  protected <K, V> StatefulRedisPubSubConnectionImpl<K, V> newStatefulRedisPubSubConnection(
      PubSubEndpoint<K, V> endpoint,
      RedisChannelWriter writer,
      RedisCodec<K, V> codec,
      Duration timeout) {
    if (!(codec instanceof SwitchableCodec pooled)) {
      return super.newStatefulRedisPubSubConnection(endpoint, writer, codec, timeout);
    }
    return new StatefulRedisPubSubConnectionImpl<>(endpoint, writer, codec, timeout) {
      private final SocketObserver observer = pooled.owner.observe(this, false);

      @Override
      public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
        return super.dispatch(observer.admit(command));
      }

      @Override
      public Collection<RedisCommand<K, V, ?>> dispatch(
          Collection<? extends RedisCommand<K, V, ?>> commands) {
        return super.dispatch(observer.admitAll(commands));
      }
    };
  }

  @Override
  protected <K, V> StatefulRedisSentinelConnectionImpl<K, V> newStatefulRedisSentinelConnection(
      RedisChannelWriter writer, RedisCodec<K, V> codec, Duration timeout) {
    if (!(codec instanceof SwitchableCodec pooled)) {
      return super.newStatefulRedisSentinelConnection(writer, codec, timeout);
    }
    return new StatefulRedisSentinelConnectionImpl<>(writer, codec, timeout) {
      private final SocketObserver observer = pooled.owner.observe(this, false);

      @Override
      public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
        return super.dispatch(observer.admit(command));
      }

      @Override
      public Collection<RedisCommand<K, V, ?>> dispatch(
          Collection<? extends RedisCommand<K, V, ?>> commands) {
        return super.dispatch(observer.admitAll(commands));
      }
    };
  }
}
