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
import io.cistern.jdbc.internal.ServerPools;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.Collection;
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
          this::newPool,
          () -> new IllegalStateException(Texts.nameOf(getPoolName()) + " is closed"));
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

  /**
   * Makes a pool that is configured through its setters.
   *
   * @throws IllegalStateException if an application server makes it for a {@code
   *     DataSourceDefinition}, or as the driver of a pool of its own
   */
  public CisternDataSource() {
    ServerPools.requireOtherCaller();
  }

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

  /**
   * Starts the pool now, and not at its first use. Starting again does nothing.
   *
   * @throws SettingsException if the settings cannot be used
   */
  public void start() {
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

  @Override
  public String writePosition() throws SQLException {
    return keyed.writePosition();
  }

  @Override
  public void readAfter(String position) {
    keyed.readAfter(position);
  }

  /** Returns how many connections are borrowed. Before the start, none are. */
  public int getNumActive() {
    JdbcPool running = pool.ifStarted();
    return running == null ? 0 : running.managed().engine().view().status().numActive();
  }

  /** Returns how many connections are idle. Before the start, none are. */
  public int getNumIdle() {
    JdbcPool running = pool.ifStarted();
    return running == null ? 0 : running.managed().engine().view().status().numIdle();
  }

  /** Closes the connections that have been idle for too long, as an eviction run does. */
  public void evict() {
    JdbcPool running = pool.ifStarted();
    if (running != null) {
      running.managed().engine().evict();
    }
  }

  /** Gives the driver a property, beside {@code connectionProperties}. Only before the start. */
  public void addConnectionProperty(String name, String value) {
    putConnectionProperty(name, value);
  }

  /** Takes back an {@link #addConnectionProperty}. Only before the start. */
  public void removeConnectionProperty(String name) {
    putConnectionProperty(name, null);
  }

  private void putConnectionProperty(String name, @Nullable String value) {
    // A running pool refuses the change, and its message names the setting.
    settings.put(pool.ifStarted() == null ? "dataSource." + name : "connectionProperties", value);
  }

  /**
   * Sets {@code connectionInitSqls} to the statements.
   *
   * @param none nothing; without this parameter a call with {@code null} would be ambiguous
   */
  public void setConnectionInitSqls(Collection<String> statements, Void... none) {
    // A statement may end in a line comment.
    setConnectionInitSqls(String.join("\n;\n", statements));
  }

  /** Sets {@code defaultTransactionIsolation} to one of {@link Connection}'s constants. */
  public void setDefaultTransactionIsolation(int level) {
    setDefaultTransactionIsolation(Integer.toString(level));
  }

  /** Returns {@code maxWaitMillis}. */
  public Duration getMaxWaitDuration() {
    return Duration.ofMillis(getMaxWaitMillis());
  }

  /** Sets {@code maxWaitMillis}. */
  public void setMaxWait(Duration time) {
    setMaxWaitMillis(time.toMillis());
  }

  /** Sets {@code maxConnLifetimeMillis}. */
  public void setMaxConn(Duration time) {
    setMaxConnLifetimeMillis(time.toMillis());
  }

  /** Sets {@code minEvictableIdleTimeMillis}. */
  public void setMinEvictableIdle(Duration time) {
    setMinEvictableIdleTimeMillis(time.toMillis());
  }

  /** Sets {@code softMinEvictableIdleTimeMillis}. */
  public void setSoftMinEvictableIdle(Duration time) {
    setSoftMinEvictableIdleTimeMillis(time.toMillis());
  }

  /** Sets {@code timeBetweenEvictionRunsMillis}. */
  public void setDurationBetweenEvictionRuns(Duration time) {
    setTimeBetweenEvictionRunsMillis(time.toMillis());
  }

  /** Sets {@code removeAbandonedTimeout}, rounded up to whole seconds. */
  public void setRemoveAbandonedTimeout(Duration time) {
    setRemoveAbandonedTimeout(seconds(time));
  }

  /** Sets {@code validationQueryTimeout}, rounded up to whole seconds. */
  public void setValidationQueryTimeout(Duration time) {
    setValidationQueryTimeout(seconds(time));
  }

  /**
   * Sets {@code defaultQueryTimeout}, rounded up to whole seconds.
   *
   * @param none nothing; without this parameter a call with {@code null} would be ambiguous
   */
  public void setDefaultQueryTimeout(Duration time, Void... none) {
    setDefaultQueryTimeout(seconds(time));
  }

  private static int seconds(Duration time) {
    return (int) Math.min(Integer.MAX_VALUE, time.plusNanos(999_999_999).toSeconds());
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
  public boolean isWrapperFor(@Nullable Class<?> type) {
    return type != null && type.isInstance(this);
  }

  /**
   * Returns this data source as the type.
   *
   * @throws SQLException if this data source does not have the type
   */
  @Override
  public <T> T unwrap(@Nullable Class<T> type) throws SQLException {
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

  /** Tells whether {@link #close} has been called. */
  public boolean isClosed() {
    return pool.isClosed();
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

  private JdbcPool newPool() {
    JdbcPool started =
        new JdbcPool(settings.readConfiguration(), PoolRuntime.standalone(), loader, false);
    started.requireConnectionIfAsked();
    return started;
  }
}
