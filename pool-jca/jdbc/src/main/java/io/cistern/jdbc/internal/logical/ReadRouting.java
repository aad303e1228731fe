package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.failover.ReplicaRouter;
import io.cistern.jdbc.internal.session.Continuity;
import io.cistern.jdbc.internal.session.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Moves a logical handle between the primary and the replicas. The caller holds the handle's lock.
 *
 * <ul>
 *   <li>A handle moves only between transactions, and goes to a replica only if it loses nothing.
 *   <li>Work that cannot leave its replica waits for the commits that the replica lacks.
 *   <li>A handle gives its connection up before it waits for another, unless a result needs it.
 *   <li>The waits of one move, for a replica and for the primary, share one deadline.
 * </ul>
 */
final class ReadRouting {
  private final ReplicaRouter router;
  private final Multiplexer multiplexer;

  ReadRouting(ReplicaRouter router, Multiplexer multiplexer) {
    this.router = router;
    this.multiplexer = multiplexer;
  }

  /**
   * Borrows from a key's best replica, for a new handle. Returns null if the primary must serve.
   */
  @Nullable Slot<Session> borrowFromReplica(JdbcKey key, Deadline deadline) {
    JdbcKey replica = router.choose(key);
    if (replica == null) {
      return null;
    }
    Slot<Session> idle = router.tryBorrow(replica);
    Slot<Session> slot = idle != null ? idle : awaitConnection(replica, deadline);
    if (slot != null && slot.connection().modes.isSerializable()) {
      slot.release(slot.lease());
      return null;
    }
    return slot;
  }

  /** Handles that are at rest make room for this waiter, as for one of the primary. */
  private @Nullable Slot<Session> awaitConnection(JdbcKey replica, Deadline deadline) {
    multiplexer.waitBegins();
    try {
      return router.awaitConnection(replica, deadline);
    } finally {
      multiplexer.waitEnded();
    }
  }

  /**
   * Returns the binding for a handle's next statement outside JTA, which may be the present one.
   */
  Binding route(BindingChooser owner, Binding present) throws SQLException {
    if (!present.isOnReplica()) {
      JdbcKey replica = replicaFor(owner, present);
      return replica == null ? present : toReplica(owner, present, replica, router.newDeadline());
    }
    Continuity continuity = present.session.continuity;
    if (continuity.isInTransaction()
        || (onlyReads(present)
            && (router.serves(present.key()) || continuity.hasStateSetBySql()))) {
      return present;
    }
    leaveReplica(owner, present);
    Deadline deadline = router.newDeadline();
    Binding onPrimary = owner.bindTo(owner.pool.borrowAgain(owner.key));
    JdbcKey replica = replicaFor(owner, onPrimary);
    return replica == null ? onPrimary : toReplica(owner, onPrimary, replica, deadline);
  }

  private @Nullable JdbcKey replicaFor(BindingChooser owner, Binding onPrimary) {
    return onlyReads(onPrimary) && owner.pin(onPrimary) == null ? router.choose(owner.key) : null;
  }

  /** PostgreSQL's standbys refuse serializable transactions. */
  private static boolean onlyReads(Binding binding) {
    return binding.session.modes.isReadOnly() && !binding.session.modes.isSerializable();
  }

  private Binding toReplica(
      BindingChooser owner, Binding present, JdbcKey replica, Deadline deadline)
      throws SQLException {
    Slot<Session> slot = router.tryBorrow(replica);
    if (slot == null) {
      owner.leave(present);
      slot = awaitConnection(replica, deadline);
    }
    return owner.bindTo(
        slot == null
            ? owner.pool.borrowAgain(owner.key, deadline.nanosLeft())
            : new Binding(owner.pool, slot));
  }

  /**
   * Frees a handle for work on the primary. It keeps the binding only for results that are open.
   */
  void leaveReplica(BindingOwner owner, Binding onReplica) throws SQLException {
    if (onReplica.session.continuity.hasStateSetBySql()) {
      throw new SQLException(
          "This connection has changed its session by SQL while it was read-only and on a replica, so it cannot go on to the primary."
              + " Change the session before setReadOnly(true), or write on another connection",
          "55000");
    }
    leaveUnlessInUse(owner, onReplica);
  }

  void leaveUnlessInUse(BindingOwner owner, Binding onReplica) throws SQLException {
    Continuity continuity = onReplica.session.continuity;
    if (!onReplica.isOpen() || (!owner.hasResultsOn(onReplica) && !continuity.hasLentObjects())) {
      owner.leave(onReplica);
    }
  }

  /** Is called before each piece of work on a replica. */
  void beforeWork(Binding onReplica) throws SQLException {
    JdbcKey key = onReplica.key();
    long lastCommit = router.lastCommit(key);
    if (onReplica.shownCommit.equals(OptionalLong.of(lastCommit))) {
      return;
    }
    if (!router.shows(key, lastCommit)) {
      if (readsSnapshot(onReplica)) {
        return;
      }
      router.awaitCommit(key, lastCommit);
    }
    onReplica.shownCommit = OptionalLong.of(lastCommit);
  }

  /** On the primary, too, such a transaction would not see later commits. */
  private static boolean readsSnapshot(Binding binding) throws SQLException {
    return binding.session.control.hasBegun()
        && binding.session.control.hasRunStatement()
        && binding.handle.getTransactionIsolation() >= Connection.TRANSACTION_REPEATABLE_READ;
  }
}
