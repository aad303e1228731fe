package io.cistern.adapter.internal.jdbc;

import io.cistern.adapter.internal.host.PoolLookup;
import io.cistern.adapter.internal.spi.ServerHandle;
import io.cistern.adapter.internal.tx.Enlistments;
import io.cistern.adapter.internal.tx.PoolXaResource;
import io.cistern.adapter.internal.tx.ThreadTransactions;
import io.cistern.adapter.internal.tx.TransactionalPool;
import io.cistern.jdbc.internal.AbstractKeyedDataSource;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import jakarta.resource.Referenceable;
import jakarta.resource.ResourceException;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/**
 * The data source that an application finds in JNDI. Outside a transaction it borrows straight from
 * the pool. The server takes part only to enlist a transaction's connection, or to supply a login.
 */
public final class ServerDataSource extends AbstractKeyedDataSource
    implements Referenceable, Serializable {
  private static final long serialVersionUID = 1;

  private final PoolLookup<HostedJdbcPool> lookup;
  private final boolean nonTransactional;
  private @Nullable Reference reference;

  /** It is immutable and can be made again, so threads may race to set it. */
  private transient @Nullable ThreadTransactions transactions;

  /**
   * Makes a data source.
   *
   * @param nonTransactional whether its connections stay out of the thread's transaction
   */
  public ServerDataSource(PoolLookup<HostedJdbcPool> lookup, boolean nonTransactional) {
    this.lookup = lookup;
    this.nonTransactional = nonTransactional;
  }

  @Override
  protected JdbcPool pool() {
    return lookup.pool().pool;
  }

  @Override
  protected Connection connect(JdbcPool pool, JdbcKey key) throws SQLException {
    HostedJdbcPool direct = lookup.direct();
    try {
      return direct != null ? borrow(direct, key, null) : askServer(key);
    } catch (ResourceException | IllegalArgumentException | IllegalStateException e) {
      throw TransactionalPool.unavailable(pool, e);
    }
  }

  private Connection askServer(JdbcKey requested) throws SQLException, ResourceException {
    HostedJdbcPool before = lookup.pool();
    if (!nonTransactional && before.transactional.inTransaction()) {
      // An allocation enlists, and the server's own refusal would explain less than this check.
      Enlistments.of(before.transactional).requireRoomForPool();
    }
    ServerHandle handle = lookup.allocate(0);
    HostedJdbcPool hosted = lookup.poolFor(handle);
    return borrow(hosted, hosted.withLogin(requested, handle.login()), handle.resource());
  }

  private Connection borrow(HostedJdbcPool hosted, JdbcKey key, @Nullable PoolXaResource allocated)
      throws SQLException {
    if (nonTransactional || !hosted.transactional.isJta()) {
      return hosted.pool.borrow(key, null);
    }
    ThreadTransactions known = transactions;
    if (known == null || !known.isFor(hosted.transactional)) {
      known = new ThreadTransactions(hosted.transactional, new ServerEnlister(lookup));
      transactions = known;
    }
    return known.connect(key, allocated);
  }

  @Override
  public void setReference(Reference reference) {
    this.reference = reference;
  }

  @Override
  public @Nullable Reference getReference() {
    return reference;
  }

  @Override
  public String toString() {
    return "Cistern data source";
  }
}
