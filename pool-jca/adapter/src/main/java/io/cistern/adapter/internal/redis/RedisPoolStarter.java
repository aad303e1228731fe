package io.cistern.adapter.internal.redis;

import io.cistern.adapter.internal.host.ClassPreloader;
import io.cistern.adapter.internal.host.PoolStarter;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.lettuce.LettuceResources;
import jakarta.inject.Inject;
import jakarta.transaction.TransactionSynchronizationRegistry;
import org.glassfish.hk2.api.PreDestroy;

/** Starts the Redis pools of one adapter, and gives up Lettuce's threads after their end. */
public final class RedisPoolStarter
    implements PoolStarter<RedisSettings, HostedRedisPool>, PreDestroy {
  private final PoolRuntime runtime;
  private final JtaTransactions transactions;
  private final LettuceResources resources;

  @Inject
  RedisPoolStarter(PoolRuntime runtime, TransactionSynchronizationRegistry registry) {
    ClassPreloader.preloadRedis();
    this.runtime = runtime;
    transactions = new JtaTransactions(registry);
    resources = new LettuceResources(true);
  }

  @Override
  public HostedRedisPool start(Configuration<RedisSettings> configuration) {
    return new HostedRedisPool(configuration, this::startPool);
  }

  private RedisPool startPool(Configuration<RedisSettings> configuration) {
    return new RedisPool(
        configuration, getClass().getClassLoader(), runtime, resources, transactions);
  }

  @Override
  public void preDestroy() {
    resources.close();
  }
}
