package io.cistern.jdbc;

import io.cistern.PoolMonitor;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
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
 *
 * <p>An application's own implementation needs only {@link #forKey}. The other methods then throw.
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
  default PoolMonitor monitor() {
    throw new UnsupportedOperationException(getClass().getName() + " does not implement monitor");
  }

  /**
   * Returns a position that includes every write which this pool has committed, for {@link
   * #readAfter} in another JVM. In a pool with tenants, it is that of the current {@link
   * io.cistern.KeyScope}'s writes. The text needs no escaping in a URL, a header or a cookie.
   *
   * @throws SQLException if the pool does not have {@code readFromReplicas}, no tenant is chosen,
   *     or the primary gives no position within {@code maxWaitMillis}
   */
  default String writePosition() throws SQLException {
    throw new SQLFeatureNotSupportedException(
        getClass().getName() + " does not implement writePosition");
  }

  /**
   * Keeps later reads from the replicas that have not reached a {@link #writePosition}. In a pool
   * with tenants, that concerns the current {@link io.cistern.KeyScope}'s reads. The call does no
   * I/O. An invented position costs no more than one write of this pool's own would.
   *
   * @throws IllegalArgumentException if the text is not a position
   * @throws IllegalStateException if the pool has tenants and none is chosen
   */
  default void readAfter(String position) {
    throw new UnsupportedOperationException(getClass().getName() + " does not implement readAfter");
  }
}
