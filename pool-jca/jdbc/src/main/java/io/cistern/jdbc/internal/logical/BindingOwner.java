package io.cistern.jdbc.internal.logical;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.session.Pin;
import io.cistern.jdbc.internal.session.Session;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds a logical handle's bindings and statements, and gives up the bindings that it does not
 * need. Unless a method says otherwise, its caller holds the handle's lock.
 *
 * <p>A handle has several bindings only while a suspended transaction, a result or session state
 * needs the earlier ones. It gives a binding up only if the application loses nothing by that.
 */
public abstract class BindingOwner extends HandleLock {
  final LogicalPool pool;

  /** The session of the last binding, which knows the defaults. It may be another's by now. */
  Session lastSession;

  /** Whether the handle has given out results that belong to none of its statements. */
  boolean hasMetaDataResults;

  /** Whether the call under way may be the last for a while. */
  boolean mayRest;

  /**
   * Counts the calls, so that the {@link Multiplexer} can see a pause. It reads without the lock.
   */
  int calls;

  /**
   * The binding on which the handle works outside transactions, and whose session state it keeps.
   */
  @Nullable Binding home;

  /** The transaction in which the handle was borrowed, if any. */
  @Nullable TransactionLease madeIn;

  /** The count of calls when that transaction ended. */
  int callsAtEnd = -1;

  /** The handle's other bindings. The list is replaced, never changed. */
  List<Binding> earlier = List.of();

  private List<MovableStatement> statements = List.of();

  /** What {@link Continuity#leave} has returned. */
  private int fromOtherSessions;

  /** When the handle came to rest while others waited, or zero. */
  private long restsSince;

  /** Whether the session holds warnings, which the application may yet ask for. */
  private boolean hasWarnings;

  BindingOwner(LogicalPool pool, Session session) {
    this.pool = pool;
    lastSession = session;
  }

  /** Whether the handle has had no call since the end of the transaction that borrowed it. */
  final boolean mayBeForgotten() {
    return callsAtEnd == calls;
  }

  /** Notes that the handle is used again. */
  final void endRest() {
    if (restsSince != 0) {
      pool.multiplexer().notePause(System.nanoTime() - restsSince);
      restsSince = 0;
    }
    hasWarnings = false;
  }

  /** A connection that was aborted to end its transaction is replaced. Any other loss is final. */
  final void dropIfAborted() throws SQLException {
    for (Binding kept : earlier) {
      dropIfAborted(kept);
    }
    if (binding != null) {
      dropIfAborted(binding);
    }
  }

  private void dropIfAborted(Binding held) throws SQLException {
    if (!held.isOpen()) {
      boolean isFinal =
          held.abortedWithTransaction
              ? held == home && held.session.continuity.hasState()
              : held == home || held == binding;
      if (isFinal) {
        Handles.requireOpen(held.handle);
      }
      leave(held);
    }
  }

  /** Makes a binding that is new to the handle its current one. */
  final Binding moveTo(Binding next) throws SQLException {
    switchTo(next);
    pool.rebound(this);
    next.session.continuity.arrive(fromOtherSessions);
    return next;
  }

  /** Makes a binding the current one, and leaves the last one unless something needs it. */
  final Binding switchTo(Binding next) throws SQLException {
    Binding last = binding;
    if (last != null || !earlier.isEmpty()) {
      earlier =
          Stream.concat(earlier.stream().filter(kept -> kept != next), Stream.ofNullable(last))
              .toList();
    }
    binding = next;
    lastSession = next.session;
    if (last != null) {
      leaveIfUnneeded(last);
    }
    return next;
  }

  private void leaveIfUnneeded(Binding kept) throws SQLException {
    boolean hasOwnTransaction = kept == home && kept.isOpen() && kept.session.control.hasBegun();
    if (!kept.isInTransaction() && !hasOwnTransaction && !needs(kept)) {
      leave(kept);
    }
  }

  /** Whether a result or the session's state needs a binding beyond its transaction. */
  final boolean needs(Binding held) {
    if (!held.isOpen()) {
      return false;
    }
    boolean hasState = held.session.continuity.hasState();
    // A handle keeps one session's state at most, or each transaction could cost it a connection.
    if (hasState && home == null && held.claim(this)) {
      home = held;
    }
    return (hasState && held == home) || hasResultsOn(held);
  }

  final boolean hasResultsOn(Binding held) {
    for (MovableStatement statement : statements) {
      if (statement.needs(held)) {
        return true;
      }
    }
    return hasMetaDataResults && Handles.holdsResults(held.handle);
  }

  /** Returns why no other borrower can have a binding's connection now, or null. */
  final @Nullable Pin pin(Binding held) {
    Pin ofSession = held.isInTransaction() ? Pin.TRANSACTION : held.session.continuity.pin();
    if (ofSession != null) {
      return ofSession;
    }
    return needs(held) || Handles.holdsResults(held.handle) || !held.isOnlyFor(this)
        ? Pin.OPEN_RESULT
        : hasWarnings ? Pin.LAST_STATEMENT : null;
  }

  /** Gives a binding up for a waiter, if the handle is at rest. */
  final boolean giveUp(Binding held) {
    try {
      if (!held.isOpen() || held.session.hasDied() || pin(held) != null) {
        return false;
      }
      hasWarnings = held.handle.getWarnings() != null;
      if (!hasWarnings) {
        leave(held);
      }
      return !hasWarnings;
    } catch (SQLException e) {
      return false; // The connection is dead, which the handle's next call finds too.
    }
  }

  /** Takes the handle and its statements off a binding. */
  final void leave(Binding held) throws SQLException {
    home = home == held ? null : home;
    if (held == binding) {
      binding = null;
    } else {
      earlier = earlier.stream().filter(kept -> kept != held).toList();
    }
    try {
      for (MovableStatement statement : statements) {
        statement.leave(held);
      }
      fromOtherSessions |= held.isOpen() ? held.session.continuity.leave() : 0;
    } finally {
      if (binding == null && earlier.isEmpty()) {
        pool.unbound(this, held);
      }
      held.leave(this);
    }
  }

  @Override
  final void afterCall() {
    calls++;
    try {
      for (Binding kept : earlier) {
        if (!kept.isOnReplica()) {
          leaveIfUnneeded(kept);
        }
      }
    } catch (SQLException e) {
      LOG.log(Level.DEBUG, "A statement could not be closed as its handle left a connection");
    }
    Binding held = binding;
    if (mayRest
        && pool.multiplexes()
        && held != null
        && held.slot.isWanted()
        && pin(held) == null) {
      restsSince = System.nanoTime();
      if (pool.multiplexer().pausesAreLong()) {
        giveUp(held);
      }
    }
    mayRest = false;
  }

  final <S extends MovableStatement> S adopt(S statement) {
    if (statements.isEmpty()) {
      statements = new ArrayList<>(2);
    }
    statements.add(statement);
    return statement;
  }

  final void forget(MovableStatement statement) {
    int index = statements.lastIndexOf(statement);
    if (index >= 0) {
      statements.remove(index);
    }
  }

  @Override
  final void finishClose() throws SQLException {
    List<MovableStatement> leftOpen = statements;
    List<Binding> others = earlier;
    Binding last = binding;
    statements = List.of();
    earlier = List.of();
    binding = null;
    home = null;
    pool.rebound(this);
    for (Binding held : others) {
      closeOn(held, leftOpen);
    }
    if (last != null) {
      closeOn(last, leftOpen);
    }
  }

  /** A lease that ends closes its own statements, under a time limit. */
  private void closeOn(Binding held, List<MovableStatement> leftOpen) throws SQLException {
    try {
      if (!leftOpen.isEmpty() && !held.isOnlyFor(this)) {
        for (MovableStatement statement : leftOpen) {
          statement.closeOn(held);
        }
      }
    } catch (SQLException e) {
      held.slot.retire(CloseReason.BROKEN);
    } finally {
      held.leave(this);
    }
  }
}
