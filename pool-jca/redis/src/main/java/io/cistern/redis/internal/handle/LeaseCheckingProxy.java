package io.cistern.redis.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.ReactiveProxies;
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
 * Wraps one of a connection's sync, async and reactive APIs. The proxy ties that API, and every
 * object that is reached through it, to one lease.
 */
final class LeaseCheckingProxy implements InvocationHandler {
  private final Object api;
  private final ConnectionHandle<?> handle;
  private final PooledRedisConnection pooled;

  /** Whether the API is that of single nodes, and was reached through the cluster's API. */
  private final boolean nested;

  private LeaseCheckingProxy(Object api, ConnectionHandle<?> handle, boolean nested) {
    this.api = api;
    this.handle = handle;
    this.nested = nested;
    pooled = handle.pooled;
  }

  static Object over(Object api, ConnectionHandle<?> handle) {
    return proxy(api, new LeaseCheckingProxy(api, handle, false));
  }

  static Object overReactive(Object api, ConnectionHandle<?> handle) {
    return proxy(
        api,
        ReactiveProxies.handler(
            handle, handle.getCodec(), new LeaseCheckingProxy(api, handle, false)));
  }

  /**
   * Wraps what a factory has made if that is Lettuce's reactive API, so that a cancelled
   * subscription is noticed.
   */
  static Object overIfReactive(Object made, ConnectionHandle<?> handle) {
    return ReactiveProxies.isLettucesReactiveApi(made) ? overReactive(made, handle) : made;
  }

  private static Object proxy(Object api, InvocationHandler handler) {
    return Proxy.newProxyInstance(
        BaseRedisCommands.class.getClassLoader(), api.getClass().getInterfaces(), handler);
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
        pooled.preventReuse(); // The handle cannot see or undo what these methods change.
      }
      return wrapResult(method.invoke(api, arguments), method);
    } catch (InvocationTargetException e) {
      Throwable failure = requireNonNull(e.getCause());
      if (failure instanceof VirtualMachineError) {
        pooled.preventReuse(); // A command may have been counted, but not sent.
      }
      if (failure instanceof RedisCommandTimeoutException
          || failure instanceof RedisCommandInterruptedException) {
        pooled.callerGaveUp();
      }
      throw failure;
    } finally {
      pooled.exitCall();
    }
  }

  private @Nullable Object wrapResult(@Nullable Object result, Method method) {
    // A publisher sends its command at each subscription, which may come after the return.
    if (method.getReturnType() == Mono.class && result instanceof Mono<?> mono) {
      return Mono.using(this::enter, entered -> mono, this::exit);
    } else if (method.getReturnType() == Flux.class && result instanceof Flux<?> flux) {
      return Flux.using(this::enter, entered -> flux, this::exit);
    } else if (pooled.type() != ConnectionType.CLUSTER
        && pooled.type() != ConnectionType.MASTER_REPLICA) {
      return result;
    } else if (result instanceof CompletionStage<?> future) {
      // The future's commands may still wait for a socket to open.
      pooled.enter();
      Futures.then(future, (reply, failure) -> pooled.exit());
      return result;
    } else if (api instanceof NodeSelectionSupport && result instanceof Map<?, ?> byNode) {
      Map<Object, @Nullable Object> wrapped = new LinkedHashMap<>();
      byNode.forEach((node, commands) -> wrapped.put(node, wrapNode(commands)));
      return wrapped;
    }
    return wrapNode(result);
  }

  @SuppressWarnings("unchecked")
  private @Nullable Object wrapNode(@Nullable Object result) {
    if (result instanceof StatefulRedisConnection<?, ?> node) {
      return new ForwardingStandaloneHandle(handle, (StatefulRedisConnection<Object, Object>) node);
    } else if (result instanceof BaseRedisCommands
        || result instanceof BaseRedisAsyncCommands
        || result instanceof BaseRedisReactiveCommands
        || result instanceof NodeSelectionSupport
        || result instanceof NodeSelectionCommands
        || result instanceof NodeSelectionAsyncCommands) {
      return proxy(result, new LeaseCheckingProxy(result, handle, true));
    }
    return result;
  }

  private PooledRedisConnection enter() {
    handle.enter();
    return pooled;
  }

  private void exit(PooledRedisConnection entered) {
    entered.abortIfBlockingCancelled();
    entered.exit();
  }
}
