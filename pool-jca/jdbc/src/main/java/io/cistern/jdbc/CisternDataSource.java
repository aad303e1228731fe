package io.cistern.jdbc;

import io.cistern.PoolMonitor;
import io.cistern.SettingsException;
import io.cistern.codegen.GenerateBean;
import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.SettingsBean;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.AbstractKeyedDataSource;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.PlainDataSource;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Objects;
import java.util.Properties;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A pool without a server. Made from properties, it starts at once; made as a bean, it starts at
 * its first use. After the start a setter changes the running pool, and throws a {@link
 * SettingsException} if its setting cannot change live.
 *
 * <p>Thread-safe. A borrow blocks and fails as {@link KeyedDataSource} describes. If the first use
 * cannot start the pool, the next use tries again.
 */
@GenerateBean(name = "DataSourceSettings", settings = JdbcSettings.class)
public final class CisternDataSource extends DataSourceSettings
    implements KeyedDataSource, AutoCloseable {
  private final ClassLoader loader =
      Objects.requireNonNullElse(
          Thread.currentThread().getContextClassLoader(), CisternDataSource.class.getClassLoader());
  private final LazyStart<JdbcPool> pool =
      new LazyStart<>(
          this::start, () -> new IllegalStateException(Texts.nameOf(getPoolName()) + " is closed"));
  private final AbstractKeyedDataSource keyed =
      new AbstractKeyedDataSource() {
        @Override
        protected JdbcPool pool() {
          return pool.get();
        }

        @Override
        protected Connection connect(JdbcPool pool, JdbcKey key) throws SQLException {
          return pool.borrow(key, null);
        }
      };

  /** Makes a pool that is configured through its setters. */
  public CisternDataSource() {}

  /**
   * Starts a pool. The names may be Cistern's, DBCP's or HikariCP's, and values may hold {@code
   * ${…}} placeholders.
   *
   * @throws SettingsException if the settings cannot be used
   */
  public CisternDataSource(Properties settings) {
    this.settings.load(settings);
    pool.get();
  }

  @Override
  public Connection getConnection() throws SQLException {
    JdbcPool running = pool.ifStarted();
    return running != null && running.hasOneTenant()
        ? running.borrow(JdbcKey.DEFAULT, null)
        : keyed.getConnection();
  }

  /** Borrows from that user's own pool, within the same cap. */
  @Override
  public Connection getConnection(@Nullable String username, @Nullable String password)
      throws SQLException {
    return keyed.getConnection(username, password);
  }

  @Override
  public DataSource forKey(String key) {
    return keyed.forKey(key);
  }

  @Override
  public PoolMonitor monitor() {
    return keyed.monitor();
  }

  /** Returns null, since Cistern logs through {@link System.Logger}. */
  @Override
  public @Nullable PrintWriter getLogWriter() {
    return keyed.getLogWriter();
  }

  /** Does nothing, since Cistern logs through {@link System.Logger}. */
  @Override
  public void setLogWriter(@Nullable PrintWriter out) {
    keyed.setLogWriter(out);
  }

  /** Returns 0, since {@code connectTimeoutMillis} and {@code maxWaitMillis} set the limits. */
  @Override
  public int getLoginTimeout() {
    return keyed.getLoginTimeout();
  }

  /** Does nothing, since {@code connectTimeoutMillis} and {@code maxWaitMillis} set the limits. */
  @Override
  public void setLoginTimeout(int seconds) {
    keyed.setLoginTimeout(seconds);
  }

  /**
   * Is not supported, since Cistern logs through {@link System.Logger}.
   *
   * @throws SQLFeatureNotSupportedException always
   */
  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    return keyed.getParentLogger();
  }

  /** Tells whether this data source has the type. It wraps no other data source. */
  @Override
  public boolean isWrapperFor(Class<?> type) {
    return type.isInstance(this);
  }

  /**
   * Returns this data source as the type.
   *
   * @throws SQLException if this data source does not have the type
   */
  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    return PlainDataSource.cast(this, type);
  }

  /**
   * Waits up to {@code shutdownWaitMillis} for the borrowed connections, and closes everything. Any
   * thread may call, and closing again does nothing.
   */
  @Override
  public void close() {
    JdbcPool running = pool.close();
    if (running != null) {
      running.close();
    }
  }

  @Override
  public String toString() {
    return "CisternDataSource[" + getPoolName() + "]";
  }

  @Override
  SettingsBean.@Nullable Live live() {
    JdbcPool running = pool.ifStarted();
    return running == null ? null : running.managed();
  }

  private JdbcPool start() {
    JdbcPool started =
        new JdbcPool(settings.readConfiguration(), PoolRuntime.standalone(), loader, false);
    started.requireConnectionIfAsked();
    return started;
  }
}
