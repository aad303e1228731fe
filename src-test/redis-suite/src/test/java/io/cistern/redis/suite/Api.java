package io.cistern.redis.suite;

import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.sync.RedisAdvancedClusterCommands;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.pubsub.api.sync.RedisPubSubCommands;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lettuce's three APIs behind the blocking one's interface, so that one test covers each. */
@SuppressWarnings("unchecked")
enum Api {
  SYNC,
  ASYNC,
  REACTIVE;

  /** Runs a test once for each API. */
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @EnumSource(Api.class)
  @interface Each {}

  RedisCommands<String, String> on(StatefulRedisConnection<String, String> connection) {
    return view(connection, RedisCommands.class, true);
  }

  RedisPubSubCommands<String, String> on(StatefulRedisPubSubConnection<String, String> connection) {
    return view(connection, RedisPubSubCommands.class, true);
  }

  RedisAdvancedClusterCommands<String, String> on(
      StatefulRedisClusterConnection<String, String> connection) {
    return view(connection, RedisAdvancedClusterCommands.class, true);
  }

  /** Commands that are sent and not waited for. The blocking API waits on a thread of its own. */
  RedisCommands<String, String> start(StatefulRedisConnection<String, String> connection) {
    return view(connection, RedisCommands.class, false);
  }

  <T> T view(StatefulConnection<?, ?> connection, Class<T> type, boolean waits) {
    Object api = apiOf(connection);
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              Method same = api.getClass().getMethod(method.getName(), method.getParameterTypes());
              if (!waits && this == SYNC) {
                startAndLetPark(() -> call(same, api, arguments));
                return null;
              }
              Object result = call(same, api, arguments);
              CompletableFuture<?> future = asFuture(result, method.getReturnType());
              boolean queued =
                  connection instanceof StatefulRedisConnection<?, ?> data
                      && data.isMulti()
                      && !method.getName().equals("multi");
              return future == null ? result : waits && !queued ? await(future) : null;
            }));
  }

  private Object apiOf(StatefulConnection<?, ?> connection) {
    try {
      Method getter = connection.getClass().getMethod(name().toLowerCase(Locale.ROOT));
      getter.setAccessible(true);
      return call(getter, connection, null);
    } catch (NoSuchMethodException e) {
      throw new AssertionError(e);
    }
  }

  private static CompletableFuture<?> asFuture(Object result, Class<?> wanted) {
    if (result instanceof Flux<?> flux) {
      return (wanted == List.class ? flux.collectList() : flux.next()).toFuture();
    }
    return result instanceof Mono<?> mono
        ? mono.toFuture()
        : result instanceof CompletableFuture<?> future ? future : null;
  }

  private static Object call(Method method, Object target, Object[] arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw (RuntimeException) e.getCause();
    } catch (IllegalAccessException e) {
      throw new AssertionError(e);
    }
  }

  private static Object await(CompletableFuture<?> future) throws Throwable {
    try {
      return future.get(30, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException broken ? new RedisException(broken) : e.getCause();
    }
  }

  private static void startAndLetPark(Runnable call) {
    Thread thread = new Thread(new FutureTask<>(call, null));
    thread.start();
    Fixture.until(() -> thread.getState() == Thread.State.TIMED_WAITING || !thread.isAlive());
  }
}
