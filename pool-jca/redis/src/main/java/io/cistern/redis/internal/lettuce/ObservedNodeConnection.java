package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** A pooled connection's socket to one data node, which shows each command to an observer. */
final class ObservedNodeConnection<K, V> extends StatefulRedisConnectionImpl<K, V> {
  /** Null for a socket to a cluster's node. */
  final @Nullable BatchingEndpoint endpoint;

  final SocketObserver observer;

  ObservedNodeConnection(
      ConnectionObserver owner,
      RedisChannelWriter writer,
      PushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout) {
    super(writer, push, codec, timeout);
    setTimeout(owner.defaultTimeout());
    endpoint = push instanceof BatchingEndpoint batching ? batching : null;
    observer = owner.observe(this, false);
  }

  @Override
  public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    return super.dispatch(observer.admit(command));
  }

  @Override
  public Collection<RedisCommand<K, V, ?>> dispatch(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    return super.dispatch(observer.admitAll(commands));
  }

  /**
   * Lettuce calls this method before it looks at the unanswered commands, and fails them if the
   * writer is closed. A cluster's open writer would keep them, and might send them to another node.
   */
  @Override
  public void deactivated() {
    super.deactivated();
    observer.socketClosed();
    closeWriter();
  }

  void closeWriter() {
    Futures.forget(getChannelWriter().closeAsync());
  }
}
