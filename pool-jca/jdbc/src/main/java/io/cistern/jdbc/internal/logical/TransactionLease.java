package io.cistern.jdbc.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.ReadOnlyScope;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionFailures;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.SqlAction;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection for a whole transaction, with any number of handles on it.
 *
 * <p>Only the first of {@link #release} and {@link #revoke} has an effect. {@code release} needs
 * the connection to be out of use; {@code revoke} does not. The database hears of the transaction
 * at its first work, so a transaction without work costs no round trip.
 */
public final class TransactionLease {
  private final Binding binding;
  private final Slot<Session> slot;
  private final Session session;

  final HelperThreads threads = new HelperThreads();

  private final AtomicBoolean ended = new AtomicBoolean();
  private @Nullable Enlistment enlistment;
  private boolean committed;

  /** The catalog and the schema that were set in the transaction. The map is never changed. */
  volatile Map<SessionProperty, @Nullable Object> names = Map.of();

  /** The server's side of the lease. */
  public interface Enlistment {
    /**
     * Is called before each piece of work, on its thread.
     *
     * @param mayEnlist false if the transaction takes no new resource
     */
    void beforeWork(boolean mayEnlist) throws SQLException;
  }

  /** Takes over a binding that has just entered a transaction. */
  TransactionLease(Binding binding) {
    this.binding = binding;

    slot = binding.slot;
    session = binding.session;
    session.note(Change.USED);
  }

  static TransactionLease of(Binding fresh) {
    fresh.enterTransaction();
    fresh.pool.opened(fresh);
    return new TransactionLease(fresh);
  }

  /** Makes the connection refuse to commit, and has the server told of each piece of work. */
  public void join(Enlistment server) throws SQLException {
    enlistment = server;
    binding.configuredFor = null;
    perform(
        () -> {
          session.control.joinJta(
              session.physical.xa() == null || session.dialect.keepsAutoCommitInBranches());
          session.modes.wantDefaultTransaction();
          if (binding.pool.routing != null && ReadOnlyScope.isOpen()) {
            binding.handle.setReadOnly(true);
          }
        });
  }

  void beforeWork(boolean mayEnlist) throws SQLException {
    requireNonNull(enlistment).beforeWork(mayEnlist);
  }

  /** Notes a catalog or a schema for the handles that are borrowed in the transaction. */
  void putName(SessionProperty property, @Nullable Object name) {
    Map<SessionProperty, @Nullable Object> next = new HashMap<>(names);
    next.put(property, name);
    names = next;
  }

  /** Makes a handle whose close leaves the connection with the transaction. */
  public Connection newHandle(JdbcKey key, JtaTransactions transactions) throws SQLException {
    LogicalConnection handle =
        new ForwardingLogicalConnection(binding.pool, key, transactions, session);
    threads.usedByOwner();
    handle.enter();
    try {
      if (!requireHeld().share(handle)) {
        throw transactions.refusal();
      }
      handle.binding = binding;
      handle.madeIn = this;
    } finally {
      handle.exitQuietly();
    }
    return handle;
  }

  public boolean isHeld() {
    return !ended.get() && binding.isOpen() && slot.failedLease != binding.lease;
  }

  /** Shows the transaction, by its {@code toString}, in the pool's reports. */
  public void enlisted(Object transaction) {
    slot.enlisted(binding.lease, transaction);
  }

  /** Returns the driver's resource, or null if the pool cannot prepare. */
  public @Nullable XAResource xaResource() throws SQLException {
    requireHeld();
    return session.physical.xa();
  }

  /** Has a new branch started on the driver's resource, at the first work. */
  public void startBranch(Xid xid) throws SQLException {
    XAResource resource = requireNonNull(xaResource());
    session.control.beginJta(
        session.dialect.keepsAutoCommitInBranches(),
        () -> {
          try {
            resource.start(xid, XAResource.TMNOFLAGS);
          } catch (XAException e) {
            SQLException failure =
                new SQLException("The database has refused the branch: " + e, "08006", e);
            failed(e.getCause() instanceof SQLException cause ? cause : failure);
            revoke();
            throw failure;
          }
        });
    threads.enlisted();
  }

  /**
   * Returns the driver's resource, ready to finish others' branches: in autocommit mode, which
   * MariaDB requires, and with a time limit, since a server has one thread for all its recovery.
   */
  public XAResource resourceForRecovery() throws SQLException {
    session.noteProperty(SessionProperty.NETWORK_TIMEOUT);
    session.writes.finishesOthersWork();
    perform(
        () -> {
          session.timeLimit.impose(session.rules.timeLimitMillis());
          session.beforeCall(false);
          session.modes.forget();
          session.raw.setAutoCommit(true);
        });
    return requireNonNull(xaResource());
  }

  /** Has a local transaction begun, at the first work. */
  public void begin() throws SQLException {
    requireHeld();
    session.control.beginJta(true, null);
    threads.enlisted();
  }

  /** Begins the transaction now, since its first work is about to follow. */
  public void beginWork() throws SQLException {
    perform(() -> session.beforeCall(true));
  }

  /** Whether the database knows of the transaction, and so has to be told its outcome. */
  public boolean hasBegun() {
    return session.control.hasBegunJta();
  }

  /** Whether the transaction is read-only and has written nothing, so that it needs no prepare. */
  public boolean onlyRead() {
    return session.control.onlyRead();
  }

  /** Whether a branch that has voted read-only is prepared nonetheless. */
  public boolean leavesReadOnlyBranchesPrepared() {
    return session.dialect.leavesReadOnlyBranchesPrepared();
  }

  /** Commits or rolls back the local transaction. Ask {@link #lostWork} before a commit. */
  public void end(boolean commit) throws SQLException {
    perform(() -> endWith(session.control.callToEnd(commit)));
    committed = commit;
  }

  /** Ends and prepares the branch, and returns the driver's vote. */
  public int prepare(XAResource resource, Xid xid) throws XAException {
    session.isRunning = true;
    try {
      resource.end(xid, XAResource.TMSUCCESS);
      return resource.prepare(xid);
    } finally {
      session.isRunning = false;
    }
  }

  /** A call of the driver's resource. */
  public interface BranchCall {
    void run() throws XAException;
  }

  /** Ends the branch. A worker may make the call, if nothing depends on it. */
  public void endBranch(boolean commit, BranchCall call) throws XAException {
    committed = commit;
    try {
      endWith(
          () -> {
            try {
              call.run();
            } catch (XAException e) {
              throw new BranchFailure(e);
            }
          });
    } catch (BranchFailure e) {
      throw e.failure;
    } catch (SQLException e) {
      XAException failure = new XAException(XAException.XAER_RMFAIL);
      failure.initCause(e);
      throw failure;
    }
  }

  private static final class BranchFailure extends SQLException {
    private static final long serialVersionUID = 1;
    final XAException failure;

    BranchFailure(XAException failure) {
      super(failure.getMessage(), "08006", failure);
      this.failure = failure;
    }
  }

  private void endWith(SqlAction call) throws SQLException {
    session.control.end(call, Handles.hasNothingOpen(binding.handle));
    session.control.ended();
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

  /**
   * Rolls back what is not committed, and returns the connection, unless a handle that is still
   * open needs it for a result or for the session's state.
   */
  public void release() {
    if (!isHeld()) {
      revoke();
    } else if (!ended.getAndSet(true)) {
      threads.ended(committed);
      try {
        leaveToHandles();
      } catch (SQLException | RuntimeException e) {
        abort();
      }
    }
  }

  private void leaveToHandles() throws SQLException {
    List<BindingOwner> entered = new ArrayList<>(0);
    try {
      for (BindingOwner holder : binding.holders()) {
        if (holder.tryEnter()) {
          entered.add(holder);
          if (holder.madeIn == this) {
            holder.callsAtEnd = holder.calls;
          }
          if (!holder.needs(binding)) {
            holder.leave(binding);
          }
        } else if (holder.binding == binding && session.isRunning) {
          throw new SQLException("Another thread is running a statement");
        }
      }
      if (!binding.holders().isEmpty()) {
        session.control.handOver();
        binding.configuredFor = null;
        if (!committed) {
          binding.rolledBack();
        }
        slot.enlisted(binding.lease, null);
      }
      if (binding.leaveTransaction()) {
        binding.watchIfForgotten();
      }
    } finally {
      entered.forEach(BindingOwner::exitQuietly);
    }
  }

  /** Cancels what runs and aborts the connection, on a worker. It may be called from any thread. */
  public void revoke() {
    if (!ended.getAndSet(true)) {
      threads.ended(committed);
      abort();
    }
  }

  private void abort() {
    binding.abortedWithTransaction = true;
    slot.revoke(binding.lease, CloseReason.REVOKED);
    binding.pool.closed(binding);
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

  Binding requireHeld() throws SQLException {
    if (!isHeld()) {
      throw new SQLNonTransientConnectionException(
          "The transaction's connection has been closed: the transaction has ended or timed out, or the pool took it back",
          "08003");
    }
    return binding;
  }
}
