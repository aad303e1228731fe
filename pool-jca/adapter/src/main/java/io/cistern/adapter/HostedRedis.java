package io.cistern.adapter;

import io.cistern.Credentials;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.text.Texts;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.LettuceResources;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.RedisSettings;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.glassfish.hk2.api.ServiceLocator;
import org.jspecify.annotations.Nullable;

/** A Redis pool that runs in a server, and one more for each login that the server supplies. */
final class HostedRedis implements HostedPool {
  private final Configuration<RedisSettings> configuration;
  private final ServiceLocator services;
  private final RedisPool own;
  private final Map<Credentials, RedisPool> byLogin = new ConcurrentHashMap<>();

  // The monitor guards these two fields, and changes to byLogin.
  private final Set<Credentials> replaced = new HashSet<>();
  private boolean closed;

  HostedRedis(Configuration<RedisSettings> configuration, ServiceLocator services) {
    this.configuration = configuration;
    this.services = services;
    own = start(configuration);
  }

  @Override
  public RedisSettings settings() {
    return configuration.values();
  }

  RedisConnectionFactory factory(@Nullable Credentials supplied) {
    return pool(supplied).factory();
  }

  private RedisPool pool(@Nullable Credentials supplied) {
    return supplied != null && isAnother(supplied) ? poolOf(supplied) : own;
  }

  private RedisPool poolOf(Credentials login) {
    RedisPool pool = byLogin.get(login);
    return pool != null ? pool : startAs(login);
  }

  /**
   * A user's new password replaces the older ones, whose pools close first. If a replaced password
   * comes back, two applications use different ones, and closing either pool would never end.
   */
  private synchronized RedisPool startAs(Credentials login) {
    if (closed) {
      throw new IllegalStateException(Texts.nameOf(settings().poolName()) + " is closed");
    }
    RedisPool pool = byLogin.get(login);
    if (pool == null) {
      if (!replaced.contains(login)) {
        closePoolsOf(login.username());
      }
      pool = start(configuration.withLogin(settings().poolName() + "/" + login.username(), login));
      byLogin.put(login, pool);
    }
    return pool;
  }

  private void closePoolsOf(@Nullable String user) {
    Map.copyOf(byLogin)
        .forEach(
            (old, pool) -> {
              if (Objects.equals(old.username(), user)) {
                byLogin.remove(old);
                replaced.add(old);
                pool.close();
              }
            });
  }

  private RedisPool start(Configuration<RedisSettings> chosen) {
    return new RedisPool(
        chosen,
        HostedRedis.class.getClassLoader(),
        services.getService(PoolRuntime.class),
        services.getService(LettuceResources.class),
        services.getService(RedisTransactions.class));
  }

  @Override
  public void ping(@Nullable Credentials supplied) {
    pool(supplied).ping();
  }

  @Override
  public void clear() {
    own.clear();
    byLogin.values().forEach(RedisPool::clear);
  }

  @Override
  public synchronized void close() {
    closed = true;
    byLogin.values().forEach(RedisPool::close);
    own.close();
  }
}
