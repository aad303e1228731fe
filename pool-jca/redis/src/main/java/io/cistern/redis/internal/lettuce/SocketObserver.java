package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.RedisCommand;
import java.util.Collection;

/** Sees every command for one socket before it is sent, whichever of Lettuce's APIs made it. */
public interface SocketObserver {
  /** Returns the command to send in place of the given command, or throws to refuse it. */
  <K, V, T> RedisCommand<K, V, T> admit(RedisCommand<K, V, T> command);

  /** Admits all the commands or none. */
  <K, V> Collection<? extends RedisCommand<K, V, ?>> admitAll(
      Collection<? extends RedisCommand<K, V, ?>> commands);

  /** The socket has closed. This may be called twice. */
  void socketClosed();
}
