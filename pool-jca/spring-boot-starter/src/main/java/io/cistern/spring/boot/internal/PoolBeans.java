package io.cistern.spring.boot.internal;

import io.cistern.PoolMonitor;
import io.cistern.jdbc.KeyedDataSource;
import io.cistern.redis.RedisConnectionFactory;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Publishes the metrics of every pool among an application's beans, and withdraws them when the
 * application closes, which a pool from JNDI outlives. Thread-safe.
 */
public final class PoolBeans implements AutoCloseable {
  private final ListableBeanFactory beans;
  private final List<Runnable> withdrawals = new CopyOnWriteArrayList<>();

  public PoolBeans(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /**
   * Calls the publisher once for each pool, with its {@code poolName}, or with its bean's name too
   * if an earlier pool has that {@code poolName}. The publisher returns what withdraws the metrics.
   */
  public void publish(BiFunction<PoolMonitor, String, Runnable> publisher) {
    Map<String, PoolMonitor> byBean = new LinkedHashMap<>();
    beans
        .getBeansOfType(DataSource.class, false, true)
        .forEach(
            (bean, dataSource) -> {
              KeyedDataSource pool = unwrap(dataSource);
              if (pool != null) {
                byBean.put(bean, pool.monitor());
              }
            });
    beans
        .getBeansOfType(RedisConnectionFactory.class, false, true)
        .forEach((bean, pool) -> byBean.put(bean, pool.monitor()));

    Set<String> pools = new HashSet<>();
    Set<String> names = new HashSet<>();
    byBean.forEach(
        (bean, pool) -> {
          if (pools.add(pool.uniqueName())) {
            String name = pool.mbean().getPoolName();
            withdrawals.add(publisher.apply(pool, names.add(name) ? name : name + "#" + bean));
          }
        });
  }

  @Override
  public void close() {
    withdrawals.forEach(Runnable::run);
  }

  static @Nullable KeyedDataSource unwrap(DataSource dataSource) {
    try {
      return dataSource.isWrapperFor(KeyedDataSource.class)
          ? dataSource.unwrap(KeyedDataSource.class)
          : null;
    } catch (SQLException | RuntimeException noTarget) {
      // A routing data source cannot answer outside a request, and its targets are beans or hidden.
      return null;
    }
  }
}
