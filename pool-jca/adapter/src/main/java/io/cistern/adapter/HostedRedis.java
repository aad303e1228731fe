package io.cistern.adapter;

import io.cistern.Credentials;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.LettuceResources;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.RedisSettings;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.glassfish.hk2.api.ServiceLocator;
import org.jspecify.annotations.Nullable;

/** A Redis pool that runs in a server, and one more for each login that the server supplies. */
final class HostedRedis implements HostedPool {
  private final Configuration<RedisSettings> configuration;
  private final ServiceLocator services;
  private final RedisPool own;
  private final Map<Credentials, RedisPool> byLogin = new ConcurrentHashMap<>();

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
    return supplied != null && isAnother(supplied)
        ? byLogin.computeIfAbsent(supplied, this::startAs)
        : own;
  }

  private RedisPool startAs(Credentials login) {
    return start(configuration.withLogin(settings().poolName() + "/" + login.username(), login));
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
  public void close() {
    byLogin.values().forEach(RedisPool::close);
    own.close();
  }
}
