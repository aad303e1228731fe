package io.cistern.jdbc.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.SessionState;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection for a whole transaction, with any number of handles on it.
 *
 * <p>{@link #release} and {@link #revoke} end all its handles at once, and only the first of them
 * has an effect. {@code release} needs the connection to be out of use; {@code revoke} does not.
 */
public final class TransactionLease {
  /** A borrow that was served at the last moment still gets this long to begin its transaction. */
  private static final long LEAST_MILLIS_TO_BEGIN = 100;

  private final Slot<Session> slot;
  private final long lease;
  private final Session session;
  private final long askedAt;
  private boolean beginsWithBorrow = true;

  /** Those that are still open. Guarded by itself. */
  private final List<LeasedHandle> handles = new ArrayList<>(2);

  public TransactionLease(Slot<Session> slot, long askedAt) {
    this.askedAt = askedAt;
    this.slot = slot;
    lease = slot.lease();
    session = slot.connection();
    session.note(Change.USED);
  }

  /** Makes a handle that refuses to commit or roll back, and whose close keeps the connection. */
  public Connection newHandle(WorkGuard guard) throws SQLException {
    requireHeld();
    ConnectionHandle handle = new ForwardingConnectionHandle(slot, lease, guard, this);
    synchronized (handles) {
      handles.add(handle);
    }
    return handle;
  }

  public boolean isHeld() {
    return slot.isHeld(lease);
  }

  /** Shows the transaction, by its {@code toString}, in the pool's reports. */
  public void enlisted(Object transaction) {
    slot.enlisted(lease, transaction);
  }

  /** Returns the driver's resource, or null if the pool cannot prepare. */
  public @Nullable XAResource xaResource() throws SQLException {
    requireHeld();
    return session.physical.xa();
  }

  /** Starts a new branch on the driver's resource. */
  public void startBranch(Xid xid) throws SQLException, XAException {
    XAResource resource = requireNonNull(xaResource());
    boolean readOnlyBySql =
        session.state.isReadOnly() && session.dialect.leavesReadOnlyBranchesPrepared();
    if (readOnlyBySql) {
      session.set(SessionProperty.READ_ONLY, false);
    }
    session.state.limitWaits(millisLeft());
    if (session.dialect.keepsAutoCommitInBranches()) {
      session.raw.setAutoCommit(false);
    }
    resource.start(xid, XAResource.TMNOFLAGS);
    if (readOnlyBySql) {
      Dialect.execute(session.raw, "SET TRANSACTION READ ONLY");
    }
    session.state.liftLimit();
  }

  /**
   * Returns the driver's resource, ready to finish others' branches: in autocommit mode, which
   * MariaDB requires, and with a time limit, since a server has one thread for all its recovery.
   */
  public XAResource resourceForRecovery() throws SQLException {
    session.note(SessionProperty.NETWORK_TIMEOUT.bit);
    perform(
        () -> {
          session.state.limitWaits(session.timeLimitMillis);
          session.raw.setAutoCommit(true);
        });
    return requireNonNull(xaResource());
  }

  /** Begins a local transaction. */
  public void begin() throws SQLException {
    perform(() -> session.state.within(millisLeft(), () -> session.raw.setAutoCommit(false)));
  }

  /** Notes that the transaction will begin after the borrow, and so has a borrow's time anew. */
  public void deferBeginning() {
    beginsWithBorrow = false;
  }

  /** Beginning may take a round trip, and the borrow's deadline must hold. */
  private int millisLeft() {
    long left = slot.subPool().maxWait() - (beginsWithBorrow ? System.nanoTime() - askedAt : 0);
    return (int) Math.min(Integer.MAX_VALUE, Math.max(LEAST_MILLIS_TO_BEGIN, left / 1_000_000));
  }

  /** Commits the local transaction. Ask {@link #hasFailedTransaction} first. */
  public void commit() throws SQLException {
    perform(session.raw::commit);
  }

  /** Rolls the local transaction back. */
  public void rollback() throws SQLException {
    perform(session.raw::rollback);
  }

  /** Whether a commit would not store all the work, though the driver might report success. */
  public boolean hasFailedTransaction() throws SQLException {
    requireHeld();
    try {
      return session.hasFailedTransaction();
    } catch (SQLException e) {
      failed(e);
      throw e;
    }
  }

  /** Tells the pool of a failure of the driver's resource, so that it can see a dead connection. */
  public void failed(SQLException failure) {
    if (isHeld()) {
      session.failed(slot, failure);
    }
  }

  /** Whether a failure means that the connection is dead, and so that its outcome is unknown. */
  public boolean isFatal(SQLException failure) {
    return session.rules.errors.isFatal(failure, session.dialect);
  }

  /** Has the connection closed, and not lent again, when it is released. */
  public void retire() {
    if (isHeld()) {
      slot.retire(CloseReason.BROKEN);
    }
  }

  /** Closes what is open, rolls back what is not committed, and returns the connection. */
  public void release() {
    if (slot.beginReset(lease)) {
      List<Resource> leftOpen = null;
      synchronized (handles) {
        for (LeasedHandle handle : handles) {
          leftOpen = handle.takeAll(leftOpen);
        }
      }
      session.giveBack(slot, lease, leftOpen);
    }
  }

  /** Cancels what runs and aborts the connection, on a worker. It may be called from any thread. */
  public void revoke() {
    slot.revoke(lease, CloseReason.REVOKED);
  }

  void forget(LeasedHandle handle) {
    synchronized (handles) {
      handles.remove(handle);
    }
  }

  private void perform(SessionState.Bounded step) throws SQLException {
    requireHeld();
    try {
      step.run();
    } catch (SQLException e) {
      failed(e);
      throw e;
    }
  }

  private void requireHeld() throws SQLException {
    if (!isHeld()) {
      throw new SQLNonTransientConnectionException(
          "The transaction's connection has been closed", "08003");
    }
  }
}
