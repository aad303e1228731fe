package io.cistern.jdbc.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.dialect.Sql;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionCleaner;
import io.cistern.jdbc.internal.session.SessionFailures;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.SqlAction;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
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

  /** The deadline of the borrow, or null if the transaction begins later and has that time anew. */
  private @Nullable Deadline deadline;

  /** The handles that are still open. Guarded by itself. */
  private final List<LeasedHandle> handles = new ArrayList<>(2);

  private TransactionLease(Slot<Session> slot, long lease, Deadline deadline) {
    this.slot = slot;
    this.lease = lease;
    this.deadline = deadline;
    session = slot.connection();
    session.note(Change.USED);
  }

  /** Takes over a lease that the caller has just begun. */
  public static TransactionLease of(Slot<Session> slot, Deadline deadline) throws SQLException {
    long lease = slot.lease();
    try {
      slot.connection().beginRequest();
      return new TransactionLease(slot, lease, deadline);
    } catch (SQLException | RuntimeException | Error e) {
      slot.failedLease = lease; // The housekeeper aborts the connection.
      throw e;
    }
  }

  /** Makes a handle that refuses to commit or roll back, and whose close keeps the connection. */
  public Connection newHandle(WorkGuard guard) throws SQLException {
    requireHeld();
    ConnectionHandle handle = new ForwardingConnectionHandle(slot, lease, new Guard(guard));
    synchronized (handles) {
      handles.add(handle);
    }
    return handle;
  }

  /** The guard of each of the transaction's handles, through which a handle finds this lease. */
  final class Guard implements WorkGuard {
    private final WorkGuard ofServer;

    private Guard(WorkGuard ofServer) {
      this.ofServer = ofServer;
    }

    @Override
    public void check() throws SQLException {
      ofServer.check();
      requireHeld();
    }

    TransactionLease lease() {
      return TransactionLease.this;
    }
  }

  public boolean isHeld() {
    return slot.isHeld(lease) && slot.failedLease != lease;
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
        session.isReadOnlyByDefault() && session.dialect.leavesReadOnlyBranchesPrepared();
    if (readOnlyBySql) {
      session.set(SessionProperty.READ_ONLY, false);
    }
    session.timeLimit.impose(millisLeft());
    if (session.dialect.keepsAutoCommitInBranches()) {
      session.raw.setAutoCommit(false);
    }
    resource.start(xid, XAResource.TMNOFLAGS);
    session.transaction.beginInJta(true);
    if (readOnlyBySql) {
      Sql.execute(session.raw, "SET TRANSACTION READ ONLY");
    }
    session.timeLimit.lift();
  }

  /**
   * Returns the driver's resource, ready to finish others' branches: in autocommit mode, which
   * MariaDB requires, and with a time limit, since a server has one thread for all its recovery.
   */
  public XAResource resourceForRecovery() throws SQLException {
    session.noteProperty(SessionProperty.NETWORK_TIMEOUT);
    perform(
        () -> {
          session.timeLimit.impose(session.rules.timeLimitMillis());
          session.raw.setAutoCommit(true);
        });
    return requireNonNull(xaResource());
  }

  /** Begins a local transaction. */
  public void begin() throws SQLException {
    session.transaction.beginInJta(false);
    perform(() -> session.timeLimit.within(millisLeft(), () -> session.raw.setAutoCommit(false)));
  }

  /** Notes that the transaction will begin after the borrow, and so has a borrow's time anew. */
  public void deferBeginning() {
    deadline = null;
  }

  /** Beginning may take a round trip, and the borrow's deadline must hold. */
  private int millisLeft() {
    long left =
        deadline != null
            ? deadline.millisLeft()
            : TimeUnit.NANOSECONDS.toMillis(slot.subPool().maxWait());
    return (int) Math.min(Integer.MAX_VALUE, Math.max(LEAST_MILLIS_TO_BEGIN, left));
  }

  /** Commits the local transaction. Ask {@link #lostWork} first. */
  public void commit() throws SQLException {
    perform(session.raw::commit);
  }

  /** Rolls the local transaction back. */
  public void rollback() throws SQLException {
    perform(session.raw::rollback);
  }

  /** Returns why a commit would not store all the work, or null if it would. */
  public @Nullable SQLException lostWork() throws SQLException {
    requireHeld();
    try {
      return session.transaction.lostWork();
    } catch (SQLException e) {
      failed(e);
      throw e;
    }
  }

  /**
   * Whether the database would refuse to commit or prepare. Unless work is lost, there is none to
   * store.
   */
  public boolean isAborted() throws SQLException {
    requireHeld();
    return session.transaction.isAborted();
  }

  /** Whether a routine has committed some of the work. It asks the server if need be. */
  public boolean hasCommittedEarly() throws SQLException {
    requireHeld();
    return session.transaction.hasCommittedEarly();
  }

  /** The same without using the connection, which may be lost or in use. */
  public boolean mayHaveCommittedEarly() {
    return session.transaction.mayHaveCommittedEarly();
  }

  /** Tells the pool of a failure of the driver's resource, so that it can see a dead connection. */
  public void failed(SQLException failure) {
    if (isHeld()) {
      SessionFailures.report(slot, failure);
    }
  }

  /**
   * Whether a commit or a prepare that failed is known to have stored nothing. That takes an answer
   * from the database, on a connection that still works.
   */
  public boolean wasRefused(SQLException failure) {
    if (!isHeld()
        || failure instanceof SQLTimeoutException
        || session.rules.errors.isFatal(failure, session.dialect)
        || session.dialect.leavesOutcomeUnknown(failure)) {
      return false;
    }
    try {
      return session.raw.isValid(Math.max(1, session.rules.timeLimitMillis() / 1000));
    } catch (SQLException e) {
      return false;
    }
  }

  /** Whether recovery's commit or rollback failed only because the branch had written nothing. */
  public boolean meansBranchOnlyRead(XAException failure) {
    return failure.getCause() instanceof SQLException cause
        && session.dialect.meansBranchOnlyRead(cause);
  }

  /** Has the connection closed, and not lent again, when it is released. */
  public void retire() {
    if (isHeld()) {
      slot.retire(CloseReason.BROKEN);
    }
  }

  /** Closes what is open, rolls back what is not committed, and returns the connection. */
  public void release() {
    if (slot.failedLease == lease) {
      revoke();
    } else if (slot.beginReset(lease)) {
      List<Resource> leftOpen = new ArrayList<>(0);
      boolean mayBeInUse = false;
      synchronized (handles) {
        for (LeasedHandle handle : handles) {
          List<Resource> ofHandle = handle.takeAll();
          mayBeInUse |= handle.mayBeInUse(ofHandle);
          leftOpen.addAll(ofHandle);
        }
      }
      SessionCleaner.giveBack(slot, lease, leftOpen, mayBeInUse);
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

  private void perform(SqlAction step) throws SQLException {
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
