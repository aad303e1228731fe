package io.cistern.redis.internal.lettuce;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/**
 * What all connections on a {@link CommandRoute} share. Their timeout is zero, which Lettuce reads
 * as none, because the pool times each command itself.
 */
public abstract class RoutedChannel<K, V> extends RedisChannelHandler<K, V>
    implements StatefulConnection<K, V> {
  private static final ClientOptions OPTIONS = ClientOptions.create();

  final CommandRoute route;
  final RedisCodec<K, V> codec;

  RoutedChannel(CommandRoute route, RedisCodec<K, V> codec) {
    super(route, Duration.ZERO);
    this.route = route;
    this.codec = codec;
    setOptions(OPTIONS);
  }

  public final CommandRoute route() {
    return route;
  }

  @Override
  public final RedisCodec<K, V> getCodec() {
    return codec;
  }

  @Override
  public final <T> RedisCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
    return route.write(command);
  }

  @Override
  public final Collection<RedisCommand<K, V, ?>> dispatch(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    return route.write(commands);
  }

  /** Lettuce's own method would warn of a second call. */
  @Override
  public final CompletableFuture<Void> closeAsync() {
    deactivated();
    return route.closeAsync();
  }
}
