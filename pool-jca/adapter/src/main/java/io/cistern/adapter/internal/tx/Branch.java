package io.cistern.adapter.internal.tx;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.logical.TransactionLease;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * One connection's work in one transaction, from enlistment to completion.
 *
 * <p>The monitor guards the state and is never held during I/O. The connection goes back to the
 * pool only from a thread that has exclusive use of the connection, after the database has
 * confirmed the outcome. In every other case the connection is revoked. A revoked connection never
 * returns to autocommit, so a statement that races a timeout's rollback cannot be stored.
 */
final class Branch {

  private enum State {
    VACANT,
    ACTIVE,
    COMPLETING,
    PREPARED,
    /** The branch may be prepared in the database, and its connection is gone. */
    IN_DOUBT,
    ENDED
  }

  /** The connection, and the driver's resource unless the work is a local transaction. */
  private record Work(
      TransactionalPool transactional,
      JdbcKey key,
      TransactionLease lease,
      @Nullable XAResource xa) {}

  /** Null in a local transaction. */
  private final @Nullable Xid xid;

  private volatile State state = State.VACANT;
  private volatile Thread user = Thread.currentThread();
  private volatile boolean failed;

  /** Whether a routine has committed some of the work, so that a rollback cannot undo all of it. */
  private volatile boolean partlyCommitted;

  private @Nullable Work work;

  Branch(@Nullable Xid xid) {
    this.xid = xid;
  }

  boolean is(Xid other) {
    return xid != null && BranchId.same(xid, other);
  }

  boolean isOver() {
    State now = state;
    return now == State.ENDED || now == State.IN_DOUBT;
  }

  /**
   * Whether the branch was rolled back against the application's will, or its outcome is unknown.
   */
  boolean hasFailed() {
    return failed;
  }

  boolean isPartlyCommitted() {
    return partlyCommitted;
  }

  /** After a timeout, the server may already have enlisted the managed connection elsewhere. */
  boolean isVacantForThisThread() {
    return state == State.VACANT && user == Thread.currentThread();
  }

  void usedByThisThread() {
    Thread thread = Thread.currentThread();
    if (user != thread) {
      user = thread;
    }
  }

  /**
   * Gives the branch a connection. If that fails the branch stays vacant.
   *
   * @param forWork false if the database need not hear of the transaction yet
   */
  void attach(TransactionalPool transactional, JdbcKey key, TransactionLease lease, boolean forWork)
      throws SQLException {
    XAResource xa = xid == null ? null : lease.xaResource();
    try {
      if (xa == null) {
        lease.begin();
      } else {
        lease.startBranch(requireNonNull(xid));
      }
      if (forWork) {
        lease.beginWork();
      }
    } catch (SQLException | RuntimeException e) {
      lose(lease, e);
      throw new SQLException(
          Texts.nameOf(transactional.pool.name()) + " could not begin the transaction: " + e,
          "08006",
          e);
    }
    synchronized (this) {
      if (state == State.VACANT) {
        work = new Work(transactional, key, lease, xa);
        state = State.ACTIVE;
        return;
      }
    }
    lease.revoke();
    throw transactional.refusal("the transaction has timed out");
  }

  int prepare() throws XAException {
    Work active = beginCommit();
    if (active == null) {
      return XAResource.XA_RDONLY;
    }
    XAResource xa = active.xa();
    if (xa == null) {
      undo(active);
      throw logged(
          rolledBack(
              active,
              "it cannot prepare, and shares the transaction with another resource. "
                  + active.transactional().howToPrepare(),
              null));
    }
    if (active.lease().onlyRead()) {
      commitInOnePhase(active);
      return XAResource.XA_RDONLY;
    }
    try {
      int vote = active.lease().prepare(xa, requireNonNull(xid));
      vote = active.lease().leavesReadOnlyBranchesPrepared() ? XAResource.XA_OK : vote;
      if (vote == XAResource.XA_RDONLY) {
        release(active);
      } else {
        state = State.PREPARED;
      }
      return vote;
    } catch (XAException | RuntimeException e) {
      boolean refused = wasRefused(active, e);
      drop(active, e, refused ? State.ENDED : State.IN_DOUBT);
      throw refused ? rolledBack(active, "the database refused to prepare", e) : unknown(active, e);
    }
  }

  void commitInOnePhase() throws XAException {
    Work active = beginCommit();
    if (active != null) {
      commitInOnePhase(active);
    }
  }

  private void commitInOnePhase(Work active) throws XAException {
    try {
      XAResource xa = active.xa();
      if (xa == null) {
        active.lease().end(true);
      } else {
        active
            .lease()
            .endBranch(
                true,
                () -> {
                  xa.end(xid, XAResource.TMSUCCESS);
                  xa.commit(xid, true);
                });
      }
    } catch (XAException | SQLException | RuntimeException e) {
      boolean refused = wasRefused(active, e);
      if (refused && active.xa() == null) {
        partlyCommitted = active.lease().mayHaveCommittedEarly();
        release(active);
      } else {
        drop(active, e, State.ENDED);
      }
      throw refused ? rolledBack(active, "the database refused to commit", e) : unknown(active, e);
    }
    release(active);
  }

  /** Returns false if the branch has lost its connection, so that recovery must commit it. */
  boolean commitPrepared() throws XAException {
    return finishPrepared(true);
  }

  /** Returns false if the branch has lost its connection, so that recovery must roll it back. */
  boolean rollback() throws XAException {
    Work active;
    synchronized (this) {
      if (state == State.VACANT || state == State.ENDED) {
        state = State.ENDED;
        return true;
      }
      active = claim(State.ACTIVE);
    }
    if (active == null) {
      return finishPrepared(false);
    }
    if (user == Thread.currentThread()) {
      undo(active);
    } else {
      drop(active, null, State.ENDED);
    }
    if (partlyCommitted) {
      throw mixed(active, null);
    }
    return true;
  }

  /**
   * Gives the connection up without a call to the database. Nothing that was not prepared is
   * stored.
   */
  void abandon() {
    if (isOver()) {
      return;
    }
    Work held;
    State next;
    synchronized (this) {
      if (state == State.VACANT) {
        state = State.ENDED;
      }
      next = state == State.PREPARED ? State.IN_DOUBT : State.ENDED;
      held = claim(state == State.PREPARED ? State.PREPARED : State.ACTIVE);
    }
    if (held != null) {
      drop(held, null, next);
    }
  }

  private boolean finishPrepared(boolean commit) throws XAException {
    Work prepared = claim(State.PREPARED);
    if (prepared == null) {
      return false;
    }
    try {
      XAResource xa = requireNonNull(prepared.xa());
      prepared
          .lease()
          .endBranch(commit, commit ? () -> xa.commit(xid, false) : () -> xa.rollback(xid));
    } catch (XAException | RuntimeException e) {
      drop(prepared, e, State.IN_DOUBT);
      if (e instanceof XAException verdict && isVerdict(verdict)) {
        throw verdict;
      }
      throw unknown(prepared, e);
    }
    release(prepared);
    return true;
  }

  /** Returns the work if it can be committed, or null if there is none. */
  private @Nullable Work beginCommit() throws XAException {
    Work active;
    synchronized (this) {
      if (state == State.VACANT) {
        state = State.ENDED;
        return null;
      }
      active = claim(State.ACTIVE);
    }
    if (active == null) {
      throw failure(XAException.XA_RBROLLBACK, "The branch has already been rolled back", null);
    }
    if (!active.lease().hasBegun() && active.lease().isHeld()) {
      release(active);
      return null;
    }
    SQLException lost;
    try {
      lost = active.lease().lostWork();
      if (lost == null && !active.lease().isAborted()) {
        return active;
      }
    } catch (SQLException e) {
      drop(active, e, State.ENDED);
      throw rolledBack(active, "its connection was lost", e);
    }
    undo(active);
    if (lost == null) {
      return null; // The statement that failed was the only one that would have written.
    }
    throw rolledBack(active, "one of its statements had failed", lost);
  }

  private synchronized @Nullable Work claim(State expected) {
    if (state != expected) {
      return null;
    }
    state = State.COMPLETING;
    Work claimed = work;
    return claimed;
  }

  /** Rolls unprepared work back. Closing the connection also rolls back, so this cannot fail. */
  private void undo(Work active) {
    if (!active.lease().isHeld()) {
      drop(active, null, State.ENDED);
      return;
    }
    if (!active.lease().hasBegun()) {
      release(active);
      return;
    }
    try {
      XAResource xa = active.xa();
      if (xa == null) {
        partlyCommitted = active.lease().hasCommittedEarly();
        active.lease().end(false);
      } else {
        active
            .lease()
            .endBranch(
                false,
                () -> {
                  xa.end(xid, XAResource.TMSUCCESS);
                  xa.rollback(xid);
                });
      }
      release(active);
    } catch (XAException | SQLException | RuntimeException e) {
      drop(active, e, State.ENDED);
    }
  }

  private void release(Work done) {
    end(State.ENDED);
    done.lease().release();
  }

  private void drop(Work held, @Nullable Exception cause, State next) {
    failed = true;
    if (held.lease().mayHaveCommittedEarly()) {
      partlyCommitted = true;
    }
    if (next == State.IN_DOUBT) {
      held.transactional().unfinished.add(held.key());
    }
    end(next);
    lose(held.lease(), cause);
  }

  private synchronized void end(State last) {
    work = null;
    state = last;
  }

  /** Revokes a connection, and lets the pool see whether the connection was dead. */
  static void lose(TransactionLease lease, @Nullable Exception cause) {
    SQLException failure = sqlFailureIn(cause);
    if (failure != null) {
      lease.failed(failure);
    }
    lease.revoke();
  }

  /** Whether the database answered, and said no. Otherwise nobody knows what the database did. */
  private static boolean wasRefused(Work failed, Exception e) {
    if (e instanceof XAException xa
        && xa.errorCode >= XAException.XA_RBBASE
        && xa.errorCode <= XAException.XA_RBEND) {
      return true;
    }
    SQLException failure = sqlFailureIn(e);
    return failure != null && failed.lease().wasRefused(failure);
  }

  /** Whether the code says what became of a prepared branch, so that trying again is no use. */
  static boolean isVerdict(XAException e) {
    return e.errorCode == XAException.XAER_NOTA
        || (e.errorCode >= XAException.XA_HEURMIX && e.errorCode <= XAException.XA_HEURHAZ)
        || (e.errorCode >= XAException.XA_RBBASE && e.errorCode <= XAException.XA_RBEND);
  }

  private static @Nullable SQLException sqlFailureIn(@Nullable Exception e) {
    Throwable failure = e instanceof XAException ? e.getCause() : e;
    return failure instanceof SQLException sql ? sql : null;
  }

  private XAException rolledBack(Work undone, String why, @Nullable Exception cause) {
    if (partlyCommitted) {
      return mixed(undone, cause);
    }
    failed = true;
    String message =
        Texts.nameOf(undone.transactional().pool.name()) + " rolled the transaction back: " + why;
    return failure(XAException.XA_RBROLLBACK, message, cause);
  }

  private XAException mixed(Work undone, @Nullable Exception cause) {
    failed = true;
    String message =
        Texts.nameOf(undone.transactional().pool.name())
            + " could roll back only a part of the transaction, because a routine that it called had committed";
    return logged(failure(XAException.XA_HEURMIX, message, cause));
  }

  private static XAException unknown(Work failed, Exception cause) {
    String message =
        Texts.nameOf(failed.transactional().pool.name())
            + " does not know the transaction's outcome: "
            + cause;
    return failure(XAException.XAER_RMFAIL, message, cause);
  }

  /** Servers tend to drop an XAException's message. */
  private static XAException logged(XAException e) {
    LOG.log(Level.ERROR, e.getMessage());
    return e;
  }

  static XAException failure(int code, String message, @Nullable Throwable cause) {
    XAException failure = new XAException(message);
    failure.errorCode = code;
    failure.initCause(cause);
    return failure;
  }
}
