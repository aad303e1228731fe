package io.cistern.redis.internal.lettuce;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.cluster.RedisAdvancedClusterAsyncCommandsImpl;
import io.lettuce.core.cluster.api.async.RedisAdvancedClusterAsyncCommands;
import io.lettuce.core.cluster.api.reactive.RedisClusterReactiveCommands;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Proxies for the APIs of routed connections. */
final class RoutedApis {
  /** These methods only split their keys by slot, and send each part as an ordinary command. */
  private static final Set<String> SPLITTING =
      Set.of(
          "del",
          "exists",
          "touch",
          "unlink",
          "mget",
          "mset",
          "msetnx",
          "msetex",
          "jsonMGet",
          "jsonMSet");

  /** The cluster's methods that reach for the nodes' sockets, which a route does not have. */
  private static final Set<String> NEED_NODES =
      Stream.of(
              RedisAdvancedClusterAsyncCommandsImpl.class, RedisAdvancedClusterAsyncCommands.class)
          .flatMap(type -> Stream.of(type.getDeclaredMethods()))
          .map(Method::getName)
          .filter(name -> !SPLITTING.contains(name) && !name.equals("getStatefulConnection"))
          .collect(Collectors.toUnmodifiableSet());

  private RoutedApis() {}

  /** Returns the reactive API of one server, whose results leave the event loop. */
  static <K, V> RedisReactiveCommands<K, V> reactive(RedisReactiveCommands<K, V> routed) {
    return proxy(
        new Class<?>[] {RedisReactiveCommands.class, RedisClusterReactiveCommands.class},
        (proxy, method, arguments) -> offEventLoop(call(routed, method, arguments)));
  }

  /**
   * Returns one of a cluster's APIs.
   *
   * @param own gives the same API of a borrowed connection, for the methods that need the nodes
   */
  static <A> A cluster(Class<?> type, A routed, Supplier<CompletableFuture<A>> own) {
    return proxy(
        new Class<?>[] {type},
        (proxy, method, arguments) -> {
          if (!NEED_NODES.contains(method.getName())) {
            return offEventLoop(call(routed, method, arguments));
          } else if (!Publisher.class.isAssignableFrom(method.getReturnType())) {
            LettuceResources.requireMayWait();
            return call(Futures.await(own.get(), 0), method, arguments);
          }
          Flux<?> results =
              Mono.fromFuture(own)
                  .flatMapMany(api -> (Publisher<?>) requireNonNull(call(api, method, arguments)));
          return offEventLoop(
              method.getReturnType() == Mono.class ? results.singleOrEmpty() : results);
        });
  }

  /**
   * Blocking callers share the socket, so a subscriber that waited on its event loop would stop
   * them, and would never get the reply to a blocking call of its own. One thread keeps the order.
   */
  private static @Nullable Object offEventLoop(@Nullable Object result) {
    if (result instanceof Mono<?> mono) {
      return mono.publishOn(Schedulers.single());
    }
    return result instanceof Flux<?> flux ? flux.publishOn(Schedulers.single()) : result;
  }

  private static @Nullable Object call(Object api, Method method, Object[] arguments) {
    try {
      return method.invoke(api, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException failure ? failure : Futures.unchecked(e);
    } catch (IllegalAccessException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // A is among the types.
  private static <A> A proxy(Class<?>[] types, InvocationHandler handler) {
    return (A) Proxy.newProxyInstance(types[0].getClassLoader(), types, handler);
  }
}
