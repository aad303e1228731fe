package io.cistern.redis.internal;

import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** A link's socket to one data node. */
final class DataSocket<K, V> extends StatefulRedisConnectionImpl<K, V> {
  /** Null for a cluster's node. */
  final @Nullable Wire wire;

  private final Session session;

  DataSocket(
      Link link,
      RedisChannelWriter writer,
      PushHandler push,
      RedisCodec<K, V> codec,
      Duration timeout) {
    super(writer, push, codec, timeout);
    setTimeout(link.address.commandTimeout);
    wire = push instanceof Wire own ? own : null;
    session = new Session(link, this, false);
  }

  @Override
  public <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    return super.dispatch(session.admit(command));
  }

  @Override
  public Collection<RedisCommand<K, V, ?>> dispatch(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    return super.dispatch(session.admitAll(commands));
  }

  /**
   * Lettuce calls this before it looks at the unanswered commands. With the writer closed it fails
   * them, where a cluster's would keep them and might later send them to another node.
   */
  @Override
  public void deactivated() {
    super.deactivated();
    session.lost();
    hangUp();
  }

  void hangUp() {
    Futures.forget(getChannelWriter().closeAsync());
  }
}
