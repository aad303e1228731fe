package io.cistern.spring.boot.internal;

import static io.cistern.internal.settings.PoolSettings.KEY_PLACEHOLDER;

import io.cistern.jdbc.KeyedDataSource;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import io.cistern.redis.RedisConnectionFactory;
import java.util.Collection;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Status;
import reactor.core.publisher.Mono;

/**
 * Replaces Actuator's check of a pool with tenants by the pool's own health. Actuator's check
 * borrows without a tenant, and so would always find such a pool down.
 */
public final class TenantHealth implements BeanPostProcessor {
  private final ListableBeanFactory beans;

  public TenantHealth(ListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    PoolMXBean pool =
        switch (bean.getClass().getName()) {
          case "org.springframework.boot.jdbc.health.DataSourceHealthIndicator" -> jdbcPool();
          case "org.springframework.boot.data.redis.health.DataRedisHealthIndicator",
              "org.springframework.boot.data.redis.health.DataRedisReactiveHealthIndicator" ->
              redisPool();
          default -> null;
        };
    if (pool == null || !name.endsWith("HealthContributor") || !hasTenants(pool)) {
      return bean;
    }
    HealthIndicator indicator = () -> healthOf(pool.getStatus());
    return bean instanceof HealthIndicator ? indicator : Reactive.of(indicator);
  }

  private @Nullable PoolMXBean jdbcPool() {
    DataSource dataSource = only(DataSource.class);
    KeyedDataSource pool = dataSource == null ? null : PoolBeans.unwrap(dataSource);
    return pool == null ? null : pool.monitor().mbean();
  }

  /** The starter's pool is there only if Spring's factory is the starter's too. */
  private @Nullable PoolMXBean redisPool() {
    return beans.containsBean("cisternRedis")
        ? beans.getBean("cisternRedis", RedisConnectionFactory.class).monitor().mbean()
        : null;
  }

  private <T> @Nullable T only(Class<T> type) {
    Collection<T> found = beans.getBeansOfType(type).values();
    return found.size() == 1 ? found.iterator().next() : null;
  }

  private static boolean hasTenants(PoolMXBean pool) {
    Map<String, String> settings = pool.getSettings();
    return settings.containsKey("keyResolver")
        || settings.getOrDefault("url", "").contains(KEY_PLACEHOLDER)
        || settings.getOrDefault("username", "").contains(KEY_PLACEHOLDER);
  }

  /** One tenant's outage must not take the application from the other tenants. */
  private static Health healthOf(PoolStatus pool) {
    Status status =
        switch (pool.health()) {
          case "UP", "DEGRADED" -> Status.UP;
          case "DOWN" -> Status.DOWN;
          default -> Status.OUT_OF_SERVICE;
        };
    return Health.status(status)
        .withDetail("pool", pool.health())
        .withDetail("keys", pool.numKeys())
        .withDetail("lastFailure", pool.lastFailure())
        .build();
  }

  /** This class is loaded only in an application that has Reactor. */
  private static final class Reactive {
    static Object of(HealthIndicator indicator) {
      return (ReactiveHealthIndicator) () -> Mono.fromSupplier(indicator::health);
    }
  }
}
