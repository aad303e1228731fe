package io.cistern.adapter.internal.redis;

import io.cistern.Credentials;
import io.cistern.adapter.internal.host.HostedPool;
import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.text.Texts;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.config.RedisSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A Redis pool that runs in a server, and a further pool for each login that the server supplies.
 *
 * <p>The monitor guards the changes to the set of logins. No pool starts or closes under the
 * monitor. A login's start waits only for older logins, so two starts cannot wait for each other.
 */
public final class HostedRedisPool implements HostedPool {
  private final Configuration<RedisSettings> configuration;
  private final Function<Configuration<RedisSettings>, RedisPool> starter;
  private final RedisPool own;
  private final Map<Credentials, LazyStart<RedisPool>> byLogin = new ConcurrentHashMap<>();
  private final Map<Credentials, LazyStart<RedisPool>> replaced = new HashMap<>();
  private boolean closed;

  HostedRedisPool(
      Configuration<RedisSettings> configuration,
      Function<Configuration<RedisSettings>, RedisPool> starter) {
    this.configuration = configuration;
    this.starter = starter;
    own = starter.apply(configuration);
  }

  @Override
  public RedisSettings settings() {
    return configuration.values();
  }

  RedisConnectionFactory factory(@Nullable Credentials supplied) {
    return pool(supplied).factory();
  }

  private RedisPool pool(@Nullable Credentials supplied) {
    if (supplied == null || !isAnotherLogin(supplied)) {
      return own;
    }
    LazyStart<RedisPool> pool = byLogin.get(supplied);
    return (pool != null ? pool : add(supplied)).get();
  }

  /**
   * Adds a login, which replaces the user's other passwords. If a replaced password comes back, two
   * applications use different passwords, and both pools stay.
   */
  private synchronized LazyStart<RedisPool> add(Credentials login) {
    if (closed) {
      throw closedPool();
    }
    LazyStart<RedisPool> pool = byLogin.get(login);
    if (pool == null) {
      List<LazyStart<RedisPool>> older =
          replaced.containsKey(login) ? List.of() : replacePoolsOf(login.username());
      pool = new LazyStart<>(() -> startAfter(older, login), this::closedPool);
      byLogin.put(login, pool);
    }
    return pool;
  }

  /** Returns every pool of the user that has been replaced, now or earlier. */
  private List<LazyStart<RedisPool>> replacePoolsOf(@Nullable String user) {
    for (Credentials login : List.copyOf(byLogin.keySet())) {
      if (Objects.equals(login.username(), user)) {
        replaced.put(login, byLogin.remove(login));
      }
    }
    return replaced.entrySet().stream()
        .filter(old -> Objects.equals(old.getKey().username(), user))
        .map(Map.Entry::getValue)
        .toList();
  }

  /** The older pools close first, so that the new pool gets their MBean name. */
  private RedisPool startAfter(List<LazyStart<RedisPool>> older, Credentials login) {
    older.forEach(HostedRedisPool::closeIfStarted);
    String name = settings().poolName() + "/" + login.username();
    return starter.apply(configuration.withLogin(name, login));
  }

  private IllegalStateException closedPool() {
    return new IllegalStateException(Texts.nameOf(settings().poolName()) + " is closed");
  }

  @Override
  public void ping(@Nullable Credentials supplied) {
    pool(supplied).ping();
  }

  @Override
  public void clear() {
    own.clear();
    for (LazyStart<RedisPool> lazy : byLogin.values()) {
      RedisPool pool = lazy.ifStarted();
      if (pool != null) {
        pool.clear();
      }
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    byLogin.values().forEach(HostedRedisPool::closeIfStarted);
    own.close();
  }

  private static void closeIfStarted(LazyStart<RedisPool> lazy) {
    RedisPool pool = lazy.close();
    if (pool != null) {
      pool.close();
    }
  }
}
