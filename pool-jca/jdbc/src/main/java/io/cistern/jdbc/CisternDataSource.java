package io.cistern.jdbc;

import io.cistern.SettingsException;
import io.cistern.codegen.GenerateBean;
import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.AbstractKeyedDataSource;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.PlainDataSource;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A pool without a server. Made from properties, it starts at once; made as a bean, it starts at
 * its first use. After the start a setter changes the running pool, and throws a {@link
 * SettingsException} if its setting cannot change live.
 */
@GenerateBean(name = "DataSourceSettings", settings = JdbcSettings.class)
public final class CisternDataSource extends DataSourceSettings
    implements KeyedDataSource, PlainDataSource, AutoCloseable {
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
    load(settings);
    pool.get();
  }

  @Override
  public Connection getConnection() throws SQLException {
    return keyed.getConnection();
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

  /** Waits up to {@code shutdownWaitMillis} for the borrowed connections, and closes everything. */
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
  protected @Nullable Live live() {
    JdbcPool running = pool.ifStarted();
    return running == null ? null : running.managed();
  }

  private JdbcPool start() {
    JdbcPool started = new JdbcPool(readConfiguration(), PoolRuntime.standalone(), loader, false);
    started.requireConnectionIfAsked();
    return started;
  }
}
