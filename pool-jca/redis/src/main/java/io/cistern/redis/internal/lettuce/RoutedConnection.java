package io.cistern.redis.internal.lettuce;

import io.lettuce.core.RedisAsyncCommandsImpl;
import io.lettuce.core.RedisReactiveCommandsImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.api.push.PushListener;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.RedisCommand;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** A connection to one server, on a route. Each API is made at its first use. */
@SuppressWarnings("deprecation") // Lettuce's reactive(), which connections must still offer.
public class RoutedConnection<K, V> extends RoutedChannel<K, V>
    implements StatefulRedisConnection<K, V> {
  // The APIs hold no state, so a race only makes a second one.
  private volatile @Nullable RedisAsyncCommands<K, V> async;
  private volatile @Nullable RedisReactiveCommands<K, V> reactive;

  public RoutedConnection(CommandRoute route, RedisCodec<K, V> codec) {
    super(route, codec);
  }

  @Override
  public RedisCommands<K, V> sync() {
    return syncHandler(async(), RedisCommands.class, RedisClusterCommands.class);
  }

  @Override
  public RedisAsyncCommands<K, V> async() {
    RedisAsyncCommands<K, V> made = async;
    if (made == null) {
      made = new Commands<>(this);
      async = made;
    }
    return made;
  }

  @Override
  public RedisReactiveCommands<K, V> reactive() {
    RedisReactiveCommands<K, V> made = reactive;
    if (made == null) {
      made = RoutedApis.reactive(new RedisReactiveCommandsImpl<>(this, codec));
      reactive = made;
    }
    return made;
  }

  @Override
  public final boolean isMulti() {
    return route.isMulti();
  }

  @Override
  public final void addListener(PushListener listener) {
    route.addListener(listener);
  }

  @Override
  public final void removeListener(PushListener listener) {
    route.removeListener(listener);
  }

  /** Lettuce's asynchronous API, with futures that tell the route of a wait. */
  private static final class Commands<K, V> extends RedisAsyncCommandsImpl<K, V> {
    private final CommandRoute route;

    Commands(RoutedConnection<K, V> connection) {
      super(connection, connection.codec);
      route = connection.route;
    }

    @Override
    public <T> AsyncCommand<K, V, T> dispatch(RedisCommand<K, V, T> command) {
      AsyncCommand<K, V, T> reply = new AwaitedCommand<>(command, route);
      route.send(reply);
      return reply;
    }
  }

  private static final class AwaitedCommand<K, V, T> extends AsyncCommand<K, V, T> {
    private final CommandRoute route;

    AwaitedCommand(RedisCommand<K, V, T> command, CommandRoute route) {
      super(command);
      this.route = route;
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
      route.beforeWait(this);
      return super.get();
    }
  }
}
