package io.cistern.adapter.internal.tx;

import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.logical.JtaTransactions;
import io.cistern.jdbc.internal.logical.TransactionLease;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Tells one data source's handles of the calling thread's transaction, and joins them to it. */
public final class ThreadTransactions implements JtaTransactions {
  private final TransactionalPool transactional;
  private final Enlister enlister;

  public ThreadTransactions(TransactionalPool transactional, Enlister enlister) {
    this.transactional = transactional;
    this.enlister = enlister;
  }

  public boolean isFor(TransactionalPool other) {
    return transactional == other;
  }

  /**
   * Borrows a handle, in the thread's transaction if there is one.
   *
   * @param allocated the resource that the server has already allocated for this call, if any
   */
  public Connection connect(JdbcKey key, @Nullable PoolXaResource allocated) throws SQLException {
    State state = state();
    if (state == State.OVER) {
      throw refusal();
    }
    TransactionLease lease = state == State.NONE ? null : find(key);
    if (lease == null && state == State.ACTIVE) {
      lease =
          Enlistments.of(transactional)
              .join(key, () -> transactional.pool.lease(key), enlister, allocated);
    }
    return lease == null ? transactional.pool.borrow(key, this) : lease.newHandle(key, this);
  }

  @Override
  public State state() {
    return TransactionStatus.of(transactional.transactions);
  }

  @Override
  public @Nullable TransactionLease find(JdbcKey key) {
    return Enlistments.find(transactional, key);
  }

  @Override
  public TransactionLease join(JdbcKey key, LeaseSupplier supplier) throws SQLException {
    try {
      return Enlistments.of(transactional).join(key, supplier, enlister, null);
    } catch (IllegalStateException e) {
      throw TransactionalPool.unavailable(transactional.pool, e);
    }
  }

  @Override
  public SQLException refusal() {
    return transactional.refusal(TransactionStatus.NOT_ACTIVE);
  }
}
