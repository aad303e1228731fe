package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.failover.ReplicaRouter;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.session.Session;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What the logical handles of one pool share. Any thread may use it. */
public final class LogicalPool implements AutoCloseable {
  /** Null unless the pool reads from replicas. */
  final @Nullable ReadRouting routing;

  private final Lender lender;
  private final Multiplexer multiplexer;

  /** Null unless the pool multiplexes. */
  private final @Nullable OpenHandles handles;

  public LogicalPool(
      boolean multiplexing,
      @Nullable ReplicaRouter router,
      Lender lender,
      KeyedPool<JdbcKey, Session> engine,
      PoolRuntime runtime) {
    this.lender = lender;
    handles = multiplexing ? new OpenHandles(engine, runtime) : null;
    multiplexer = new Multiplexer(handles, runtime);
    routing = router == null ? null : new ReadRouting(router, multiplexer);
  }

  /** Makes the handle of a lease that the caller has just begun, outside any transaction. */
  public Connection connect(JdbcKey key, Slot<Session> slot, @Nullable JtaTransactions jta)
      throws SQLException {
    Binding binding = new Binding(this, slot);
    LogicalConnection handle = new ForwardingLogicalConnection(this, key, jta, binding.session);
    handle.binding = binding;
    handle.home = binding;
    binding.giveTo(handle);
    return handle;
  }

  /** Takes over a lease that the caller has just begun, for a transaction. */
  public TransactionLease lease(Slot<Session> slot) throws SQLException {
    return TransactionLease.of(new Binding(this, slot));
  }

  /** Borrows for read-only work. Returns null if the primary has to serve. */
  public @Nullable Slot<Session> borrowFromReplica(JdbcKey key, Deadline deadline) {
    return routing == null ? null : routing.borrowFromReplica(key, deadline);
  }

  public boolean multiplexes() {
    return handles != null;
  }

  public Multiplexer multiplexer() {
    return multiplexer;
  }

  /** Null unless the pool multiplexes. */
  public @Nullable OpenHandles openHandles() {
    return handles;
  }

  Binding borrowAgain(JdbcKey key) throws SQLException {
    return borrowAgain(key, Lender.NO_OWN_LIMIT);
  }

  Binding borrowAgain(JdbcKey key, long longestWait) throws SQLException {
    return new Binding(this, lender.borrowAgain(key, longestWait));
  }

  void opened(Binding binding) {
    if (handles != null) {
      handles.bindings.add(binding);
    }
  }

  void closed(Binding binding) {
    if (handles != null) {
      handles.bindings.remove(binding);
    }
    if (binding.outlivedAt != 0) {
      multiplexer.forget(binding);
    }
  }

  /** Notes that a handle has left its last binding. */
  void unbound(BindingOwner handle, Binding last) {
    if (handles != null) {
      handles.addUnbound(handle, last);
      if (last.isOpen() && last.isOnlyFor(handle)) {
        Handles.lendOn(last.handle);
      }
    }
  }

  /** Notes that a handle has a binding again, or has been closed. */
  void rebound(BindingOwner handle) {
    if (handles != null) {
      handles.removeUnbound(handle);
    }
  }

  @Override
  public void close() {
    if (handles != null) {
      handles.close();
    }
  }
}
