package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionState;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Wrapper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection handle's part in its lease. Once that has ended, by its close or by the pool, the
 * handle and everything that came from it refuse work, and closing it again does nothing.
 */
abstract class LeasedHandle extends ResourceOwner implements AutoCloseable {
  final Session session;
  final Slot<Session> slot;
  private final long lease;
  private final @Nullable WorkGuard guard;

  /** The transaction's lease, if this is one of its handles. */
  final @Nullable TransactionLease shared;

  private boolean closed;

  LeasedHandle(
      Slot<Session> slot,
      long lease,
      @Nullable WorkGuard guard,
      @Nullable TransactionLease shared) {
    this.slot = slot;
    this.lease = lease;
    this.guard = guard;
    this.shared = shared;
    session = slot.connection();
  }

  @Override
  public final void close() throws SQLException {
    if (shared != null) {
      closeShared(shared);
      return;
    }
    if (closed) {
      return;
    }
    closed = true;
    if ((isEmpty() && session.giveBackIfClean(slot, lease)) || !slot.beginReset(lease)) {
      return;
    }
    session.giveBack(slot, lease, takeAll(null));
  }

  private void closeShared(TransactionLease transaction) throws SQLException {
    if (isOpen()) {
      closed = true;
      transaction.forget(this);
      List<Resource> leftOpen = takeAll(null);
      if (leftOpen != null) {
        try {
          for (Resource resource : leftOpen) {
            resource.release();
          }
        } catch (SQLException e) {
          transaction.retire();
          transaction.failed(e);
        }
      }
    }
  }

  @Forwarding.To
  final Connection open() throws SQLException {
    requireOpen();
    session.note(Change.USED);
    return session.raw;
  }

  @Forwarding.Failure
  final SQLException failed(SQLException failure) {
    if (isOpen()) {
      session.failed(slot, failure);
    }
    return failure;
  }

  /** A driver that stopped in the middle of an exchange may have left its answer on the wire. */
  @Forwarding.Crash
  final void crashed() {
    if (isOpen()) {
      slot.retire(CloseReason.UNCLEAN);
    }
  }

  final void touch() {
    slot.touch();
    session.worker = Thread.currentThread().getId();
  }

  final boolean isOpen() {
    return slot.isHeld(lease) && !closed;
  }

  final void requireOpen() throws SQLException {
    if (!isOpen()) {
      throw closedException();
    }
  }

  private SQLException closedException() {
    String why =
        closed
            ? ""
            : shared != null
                ? ": its transaction has ended or timed out, or the pool took it back"
                : " by the pool: it was aborted, reclaimed as abandoned, closed by an operator, or the pool has shut down";
    return new SQLNonTransientConnectionException("The connection has been closed" + why, "08003");
  }

  /** Is called before work that must belong to the right transaction, and notes its changes. */
  final Connection working(int changes) throws SQLException {
    requireOpen();
    if (guard != null) {
      guard.check();
    }
    if ((changes & Effect.END) != 0) {
      requireOwnTransaction();
    }
    touch();
    session.note(changes | Change.USED);
    return session.raw;
  }

  /** Unwraps. The driver's own object can change the session out of the pool's sight. */
  final <T> T expose(Wrapper handle, Wrapper raw, Class<T> type) throws SQLException {
    if (type.isInstance(handle)) {
      return type.cast(handle);
    }
    T exposed = type.isInstance(raw) ? type.cast(raw) : raw.unwrap(type);
    working(Change.EXPOSED);
    return exposed;
  }

  static boolean wraps(Wrapper handle, Wrapper raw, Class<?> type) throws SQLException {
    return type.isInstance(handle) || type.isInstance(raw) || raw.isWrapperFor(type);
  }

  final void perform(SessionState.Bounded step) throws SQLException {
    try {
      step.run();
    } catch (SQLException e) {
      throw failed(e);
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    }
  }

  final void requireOwnTransaction() throws SQLException {
    if (shared != null) {
      throw new SQLException(
          "This connection is part of a JTA transaction, which only the transaction manager may commit or roll back",
          "2D000");
    }
  }

  final void abort() {
    if (!closed) {
      slot.revoke(lease, CloseReason.REVOKED);
    }
  }
}
