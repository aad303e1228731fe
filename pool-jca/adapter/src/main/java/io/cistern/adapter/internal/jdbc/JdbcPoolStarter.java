package io.cistern.adapter.internal.jdbc;

import io.cistern.adapter.internal.host.PoolStarter;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcSettings;
import jakarta.inject.Inject;
import jakarta.transaction.TransactionSynchronizationRegistry;

/** Starts the JDBC pools of one adapter. */
public final class JdbcPoolStarter implements PoolStarter<JdbcSettings, HostedJdbcPool> {
  private final PoolRuntime runtime;
  private final TransactionSynchronizationRegistry transactions;

  @Inject
  JdbcPoolStarter(PoolRuntime runtime, TransactionSynchronizationRegistry transactions) {
    this.runtime = runtime;
    this.transactions = transactions;
  }

  @Override
  public HostedJdbcPool start(Configuration<JdbcSettings> configuration) {
    JdbcPool pool = new JdbcPool(configuration, runtime, getClass().getClassLoader(), true);
    return new HostedJdbcPool(pool, configuration.values(), transactions);
  }
}
