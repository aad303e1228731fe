package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.Slot;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.failover.ReplicaRouter;
import io.cistern.jdbc.internal.session.Continuity;
import io.cistern.jdbc.internal.session.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.OptionalLong;

/**
 * Moves a logical handle between the primary and the replicas. The caller holds the handle's lock.
 *
 * <ul>
 *   <li>A handle moves only between transactions, and goes to a replica only if it loses nothing.
 *   <li>Work that cannot leave its replica waits for the commits that the replica lacks.
 *   <li>A handle gives its connection up before it waits for another, unless a result needs it.
 * </ul>
 */
final class ReadRouting {
  private final ReplicaRouter router;

  ReadRouting(ReplicaRouter router) {
    this.router = router;
  }

  /**
   * Returns the binding for a handle's next statement outside JTA, which may be the present one.
   */
  Binding route(BindingChooser owner, Binding present) throws SQLException {
    Session session = present.session;
    // PostgreSQL's standbys refuse serializable transactions.
    boolean onlyReads = session.modes.isReadOnly() && !session.modes.isSerializable();
    if (!present.isOnReplica()) {
      JdbcKey replica = onlyReads && owner.pin(present) == null ? router.choose(owner.key) : null;
      return replica == null ? present : toReplica(owner, present, replica);
    }
    if (session.continuity.isInTransaction()
        || (onlyReads && (router.serves(present.key()) || session.continuity.hasStateSetBySql()))) {
      return present;
    }
    leaveReplica(owner, present);
    return route(owner, owner.bindTo(owner.pool.borrowAgain(owner.key)));
  }

  private Binding toReplica(BindingChooser owner, Binding present, JdbcKey replica)
      throws SQLException {
    Slot<Session> slot = router.tryBorrow(replica);
    if (slot == null) {
      owner.leave(present);
      slot = router.borrow(replica);
    }
    return owner.bindTo(
        slot == null ? owner.pool.borrowAgain(owner.key) : new Binding(owner.pool, slot));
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
