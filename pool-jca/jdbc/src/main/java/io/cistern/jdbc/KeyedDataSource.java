package io.cistern.jdbc;

import io.cistern.PoolMonitor;
import javax.sql.DataSource;

/**
 * A data source whose one cap covers the pools of many tenants and users. Thread-safe, as are the
 * data sources that {@link #forKey} returns.
 *
 * <p>A borrow blocks for at most {@code maxWaitMillis}. Each {@code getConnection} method throws:
 *
 * <ul>
 *   <li>{@link java.sql.SQLTransientConnectionException} if no connection can be had in time, the
 *       pool has too many waiters or keys, or the thread is interrupted.
 *   <li>{@link java.sql.SQLNonTransientConnectionException} if the database refuses the login, the
 *       settings cannot be used, the pool is closed, or the pool has tenants and none is chosen.
 * </ul>
 */
public interface KeyedDataSource extends DataSource {
  /**
   * Returns a tenant's data source. The key takes the place of {@code {key}} in the pool's URL and
   * user name, or is given to its {@code keyResolver}. The call is cheap and opens nothing.
   *
   * @throws IllegalArgumentException if the pool has no tenants, or the text cannot be a key
   * @throws io.cistern.SettingsException if the pool has yet to start, and its settings cannot be
   *     used
   * @throws IllegalStateException if the pool has not started, and no longer can
   */
  DataSource forKey(String key);

  /**
   * Returns the whole pool's counts and times, for a metrics library. This starts the pool if need
   * be, and does not connect.
   *
   * @throws io.cistern.SettingsException if the pool has yet to start, and its settings cannot be
   *     used
   */
  PoolMonitor monitor();
}
