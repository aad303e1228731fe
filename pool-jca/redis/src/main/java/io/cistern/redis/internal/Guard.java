package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.AbstractRedisReactiveCommands;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.BaseRedisAsyncCommands;
import io.lettuce.core.api.reactive.BaseRedisReactiveCommands;
import io.lettuce.core.api.sync.BaseRedisCommands;
import io.lettuce.core.cluster.api.NodeSelectionSupport;
import io.lettuce.core.cluster.api.async.NodeSelectionAsyncCommands;
import io.lettuce.core.cluster.api.sync.NodeSelectionCommands;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Stands before one of a connection's sync, async and reactive APIs, and ties it, and all that is
 * reached through it, to one lease.
 */
final class Guard implements InvocationHandler {
  private final Object api;
  private final Handle<?> handle;
  private final Link link;

  /** Whether it is an API of single nodes, reached through the cluster's. */
  private final boolean nested;

  private Guard(Object api, Handle<?> handle, boolean nested) {
    this.api = api;
    this.handle = handle;
    this.nested = nested;
    link = handle.link;
  }

  static Object over(Object api, Handle<?> handle) {
    return proxy(api, new Guard(api, handle, false));
  }

  static Object overReactive(Object api, Handle<?> handle) {
    return proxy(api, new Reactive(new Guard(api, handle, false)));
  }

  /** Guards Lettuce's reactive API, so that a cancelled subscription is noticed. */
  static Object overIfReactive(Object made, Handle<?> handle) {
    return made instanceof AbstractRedisReactiveCommands
            && made.getClass().getName().startsWith("io.lettuce.")
        ? overReactive(made, handle)
        : made;
  }

  private static Object proxy(Object api, InvocationHandler handler) {
    return Proxy.newProxyInstance(
        BaseRedisCommands.class.getClassLoader(), api.getClass().getInterfaces(), handler);
  }

  /** Lettuce's RedisCommandFactory casts a proxy's handler to this base, and dispatches by it. */
  private static final class Reactive extends AbstractRedisReactiveCommands<Object, Object>
      implements InvocationHandler {
    private final Guard guard;

    Reactive(Guard guard) {
      super(guard.handle, guard.handle.getCodec());
      this.guard = guard;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments)
        throws Throwable {
      return guard.invoke(proxy, method, arguments);
    }
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    String name = method.getName();
    if (method.getDeclaringClass() == Object.class) {
      return name.equals("equals") ? proxy == arguments[0] : method.invoke(handle);
    } else if (!nested && name.equals("getStatefulConnection")) {
      return handle;
    } else if (!nested && name.equals("setTimeout")) {
      handle.setTimeout((Duration) arguments[0]);
      return null;
    }
    handle.enter();
    try {
      if (name.startsWith("observe")
          || (nested && (name.equals("setTimeout") || name.equals("readOnly")))) {
        link.spoil(); // These change the connection behind the handle's back.
      }
      return adopt(method.invoke(api, arguments), method);
    } catch (InvocationTargetException e) {
      Throwable failure = requireNonNull(e.getCause());
      if (failure instanceof RedisCommandTimeoutException
          || failure instanceof RedisCommandInterruptedException) {
        link.gaveUp();
      }
      throw failure;
    } finally {
      link.exitCall();
    }
  }

  private @Nullable Object adopt(@Nullable Object result, Method method) {
    // A publisher sends its command at each subscription, which may come after the return.
    if (method.getReturnType() == Mono.class && result instanceof Mono<?> mono) {
      return Mono.using(this::enter, entered -> mono, this::exit);
    } else if (method.getReturnType() == Flux.class && result instanceof Flux<?> flux) {
      return Flux.using(this::enter, entered -> flux, this::exit);
    } else if (link.kind != Kind.CLUSTER && link.kind != Kind.MASTER_REPLICA) {
      return result;
    } else if (result instanceof CompletionStage<?> future) {
      // Its commands may still wait for a socket to open.
      link.enter();
      Futures.then(future, (reply, failure) -> link.exit());
      return result;
    } else if (api instanceof NodeSelectionSupport && result instanceof Map<?, ?> byNode) {
      Map<Object, @Nullable Object> guarded = new LinkedHashMap<>();
      byNode.forEach((node, commands) -> guarded.put(node, adoptNode(commands)));
      return guarded;
    }
    return adoptNode(result);
  }

  @SuppressWarnings("unchecked")
  private @Nullable Object adoptNode(@Nullable Object result) {
    if (result instanceof StatefulRedisConnection<?, ?> node) {
      return new ForwardingStandaloneHandle(handle, (StatefulRedisConnection<Object, Object>) node);
    } else if (result instanceof BaseRedisCommands
        || result instanceof BaseRedisAsyncCommands
        || result instanceof BaseRedisReactiveCommands
        || result instanceof NodeSelectionSupport
        || result instanceof NodeSelectionCommands
        || result instanceof NodeSelectionAsyncCommands) {
      return proxy(result, new Guard(result, handle, true));
    }
    return result;
  }

  private Link enter() {
    handle.enter();
    return link;
  }

  private void exit(Link entered) {
    entered.abortIfBlockingCancelled();
    entered.exit();
  }
}
