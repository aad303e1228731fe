package io.cistern.spring.boot.internal;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.jdbc.KeyedDataSource;
import io.cistern.mbeans.PoolMXBean;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.metadata.AbstractDataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;

/** What Actuator's {@code jdbc.connections.*} gauges and its health check ask of a pool. */
public final class PoolMetadata extends AbstractDataSourcePoolMetadata<KeyedDataSource> {
  private PoolMetadata(KeyedDataSource dataSource) {
    super(dataSource);
  }

  /** Returns null if the data source neither is nor wraps one of Cistern's. */
  public static @Nullable DataSourcePoolMetadata of(DataSource dataSource) {
    KeyedDataSource pool = PoolBeans.unwrap(dataSource);
    return pool == null ? null : new PoolMetadata(pool);
  }

  @Override
  public Integer getActive() {
    return bean().getNumActive();
  }

  @Override
  public Integer getIdle() {
    return bean().getNumIdle();
  }

  @Override
  public Integer getMax() {
    return bean().getMaxTotal();
  }

  @Override
  public Integer getMin() {
    return bean().getMinIdle();
  }

  /** The MBean masks secrets in its texts, so the query comes from the data source. */
  @Override
  public @Nullable String getValidationQuery() {
    return getDataSource() instanceof CisternDataSource pool ? pool.getValidationQuery() : null;
  }

  @Override
  public Boolean getDefaultAutoCommit() {
    return Boolean.valueOf(bean().getSettings().get("defaultAutoCommit"));
  }

  private PoolMXBean bean() {
    return getDataSource().monitor().mbean();
  }
}
