package io.cistern.jdbc.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.PoolMonitor;
import io.cistern.SettingsException;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.KeyedDataSource;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import io.cistern.jdbc.internal.failover.ReplicaRouter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLNonTransientConnectionException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Finds the key that each call means. A subclass supplies the pool, and borrows. */
public abstract class AbstractKeyedDataSource implements KeyedDataSource, PlainDataSource {
  /**
   * Returns the pool, and starts it if need be.
   *
   * @throws SettingsException if its settings cannot be used
   * @throws IllegalStateException if it can no longer start
   */
  protected abstract JdbcPool pool();

  protected abstract Connection connect(JdbcPool pool, JdbcKey key) throws SQLException;

  @Override
  public final Connection getConnection() throws SQLException {
    JdbcPool pool;
    JdbcKey key;
    try {
      pool = pool();
      key = pool.currentKey();
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw refusal(e);
    }
    return connect(pool, key);
  }

  @Override
  public final Connection getConnection(@Nullable String username, @Nullable String password)
      throws SQLException {
    return connectAs(null, username, password);
  }

  @Override
  public final DataSource forKey(String key) {
    JdbcPool pool = pool();
    return new Tenant(pool.tenantKey(requireNonNull(key, "key")));
  }

  @Override
  public final PoolMonitor monitor() {
    return pool().managed().monitor();
  }

  @Override
  public final String writePosition() throws SQLException {
    try {
      JdbcPool pool = pool();
      ReplicaRouter router = pool.router();
      if (router == null) {
        throw new SQLFeatureNotSupportedException(
            Texts.nameOf(pool.name()) + " keeps no positions without readFromReplicas");
      }
      return router.writePosition(pool.currentKey());
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw refusal(e);
    }
  }

  @Override
  public final void readAfter(String position) {
    ReplicationPosition parsed = ReplicationPosition.parse(requireNonNull(position, "position"));
    JdbcPool pool = pool();
    ReplicaRouter router = pool.router();
    if (router != null) {
      router.readAfter(pool.currentKey(), parsed);
    }
  }

  private Connection connectAs(
      @Nullable JdbcKey tenant, @Nullable String username, @Nullable String password)
      throws SQLException {
    JdbcPool pool;
    JdbcKey key;
    try {
      pool = pool();
      key = tenant != null ? tenant : pool.currentKey();
      key = username == null && password == null ? key : pool.userKey(key, username, password);
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw refusal(e);
    }
    return connect(pool, key);
  }

  private static SQLException refusal(RuntimeException cause) {
    return new SQLNonTransientConnectionException(cause.getMessage(), "08001", cause);
  }

  private final class Tenant implements PlainDataSource {
    private final JdbcKey key;

    Tenant(JdbcKey key) {
      this.key = key;
    }

    @Override
    public Connection getConnection() throws SQLException {
      return connectAs(key, null, null);
    }

    @Override
    public Connection getConnection(@Nullable String username, @Nullable String password)
        throws SQLException {
      return connectAs(key, username, password);
    }

    private AbstractKeyedDataSource parent() {
      return AbstractKeyedDataSource.this;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Tenant tenant
          && tenant.parent() == parent()
          && tenant.key.equals(key);
    }

    @Override
    public int hashCode() {
      return key.hashCode();
    }

    @Override
    public String toString() {
      return "Cistern data source for key " + key;
    }
  }
}
