package io.cistern.redis.internal.lettuce;

import io.lettuce.core.AbstractRedisReactiveCommands;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.RedisCodec;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** What a proxy for one of Lettuce's reactive APIs must know of the classes behind them. */
public final class ReactiveProxies {
  private ReactiveProxies() {}

  public static boolean isLettucesReactiveApi(Object api) {
    return api instanceof AbstractRedisReactiveCommands
        && api.getClass().getName().startsWith("io.lettuce.");
  }

  /**
   * Wraps a proxy's handler for Lettuce's {@code RedisCommandFactory}, which casts the handler to
   * its own base class and sends commands through that class's connection.
   */
  public static InvocationHandler handler(
      StatefulConnection<Object, Object> connection,
      RedisCodec<Object, Object> codec,
      InvocationHandler delegate) {
    return new Handler(connection, codec, delegate);
  }

  private static final class Handler extends AbstractRedisReactiveCommands<Object, Object>
      implements InvocationHandler {
    private final InvocationHandler delegate;

    Handler(
        StatefulConnection<Object, Object> connection,
        RedisCodec<Object, Object> codec,
        InvocationHandler delegate) {
      super(connection, codec);
      this.delegate = delegate;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments)
        throws Throwable {
      return delegate.invoke(proxy, method, arguments);
    }
  }
}
