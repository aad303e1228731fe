package io.cistern.jdbc.internal.logical;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.logical.JtaTransactions.State;
import io.cistern.jdbc.internal.session.Pin;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionModes;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A logical handle's part in its bindings: it finds the right one for each call, and gives up those
 * that it does not need. Unless a method says otherwise, its caller holds the handle's lock.
 *
 * <p>A handle has several bindings only while a suspended transaction, a result or session state
 * needs the earlier ones. It gives a binding up only if the application loses nothing by that.
 */
public abstract class BindingOwner extends HandleLock {
  final LogicalPool pool;
  final JdbcKey key;
  final @Nullable JtaTransactions jta;

  @Nullable HandleSettings settings;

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

  /** Whether the call under way works in that transaction though its thread has none. */
  private boolean isOnHelperThread;

  private List<Binding> earlier = List.of();
  private List<LogicalStatement> statements = List.of();

  /** What {@link Continuity#leave} has returned. */
  private int fromOtherSessions;

  /** When the handle came to rest while others waited, or zero. */
  private long restsSince;

  /** Whether the session holds warnings, which the application may yet ask for. */
  private boolean hasWarnings;

  BindingOwner(LogicalPool pool, JdbcKey key, @Nullable JtaTransactions jta, Session session) {
    this.pool = pool;
    this.key = key;
    this.jta = jta;
    lastSession = session;
  }

  final boolean hasEarlierBindings() {
    return !earlier.isEmpty();
  }

  final State jtaState() {
    State own = jta == null ? State.NONE : jta.state();
    State state = own == State.NONE && madeIn != null ? madeIn.threads.state() : own;
    isOnHelperThread = state != own;
    return state;
  }

  /** Returns the connection of the transaction whose state {@link #jtaState} has just told. */
  final @Nullable TransactionLease findLease() {
    return isOnHelperThread ? madeIn : requireNonNull(jta).find(key);
  }

  /** Whether the handle has had no call since the end of the transaction that borrowed it. */
  final boolean mayBeForgotten() {
    return callsAtEnd == calls;
  }

  /** Returns the binding for a call that makes a statement, or asks or changes a setting. */
  final Binding bind() throws SQLException {
    return bind(jtaState(), false);
  }

  /** Returns the binding for a call that must belong to the thread's transaction. */
  final Binding bindForWork() throws SQLException {
    State state = jtaState();
    Binding chosen = bind(state, true);
    chosen.session.refuseWrites(state == State.ROLLBACK_ONLY, refusalOfWrites(state, chosen));
    return chosen;
  }

  private @Nullable SQLException refusalOfWrites(State state, Binding chosen) {
    if (state == State.NONE) {
      return madeIn == null ? null : madeIn.threads.refusalOfWrites();
    } else if (state == State.ROLLBACK_ONLY) {
      return requireNonNull(jta).refusal();
    }
    return ((settings != null && settings.isReadOnly()) || chosen.isOnReplica())
            && !chosen.session.modes.isReadOnly()
        ? new SQLException("The connection is read-only", "25006")
        : null;
  }

  /** Returns the binding for a new statement. A first one may change it for a better connection. */
  final Binding bindForStatement() throws SQLException {
    Binding chosen = route(bind());
    if (!chosen.used && !chosen.isInTransaction()) {
      chosen = improve(chosen);
    }
    chosen.used = true;
    return chosen;
  }

  /** Prefers an idle connection that already has the handle's modes. */
  private Binding improve(Binding unused) throws SQLException {
    SessionModes modes = unused.session.modes;
    Slot<Session> better =
        modes.needsRoundTrip() && pin(unused) == null
            ? unused
                .slot
                .subPool()
                .tryBorrow(idle -> modes.isServedBy(idle) && !idle.usedByOtherThread)
            : null;
    if (better == null) {
      return unused;
    }
    return bindTo(new Binding(pool, better));
  }

  /** Goes on with a connection that has just been borrowed, outside any transaction. */
  final Binding bindTo(Binding fresh) throws SQLException {
    fresh.giveTo(this);
    home = fresh;
    return configure(moveTo(fresh));
  }

  private Binding route(Binding present) throws SQLException {
    ReadRouting routing = pool.routing;
    if (routing == null || present.isInTransaction()) {
      return present;
    }
    for (Binding kept : earlier) {
      if (kept.isOnReplica() && !kept.isInTransaction()) {
        routing.leaveUnlessInUse(this, kept);
      }
    }
    return routing.route(this, present);
  }

  private Binding bind(State state, boolean isWork) throws SQLException {
    if (restsSince != 0) {
      pool.multiplexer().notePause(System.nanoTime() - restsSince);
      restsSince = 0;
    }
    hasWarnings = false;
    if (state == State.OVER) {
      throw requireNonNull(jta).refusal();
    }
    dropIfAborted();
    TransactionLease lease = state == State.NONE ? null : findLease();
    if (lease == null && state == State.ACTIVE) {
      lease = requireNonNull(jta).join(key, this::leaseForTransaction);
    }
    if (lease != null && !isOnHelperThread) {
      lease.threads.usedByOwner();
    } else if (lease != null && isWork) {
      lease.threads.usedByHelper();
    }
    Binding chosen = configure(lease == null ? outsideTransaction() : inside(lease));
    if (isWork) {
      requireOwnContext(chosen);
      chosen = route(chosen);
      if (chosen.isOnReplica()) {
        requireNonNull(pool.routing).beforeWork(chosen);
      }
      chosen.used = true;
      if (lease != null) {
        lease.beforeWork(state == State.ACTIVE && !isOnHelperThread);
      }
    }
    return chosen;
  }

  private void requireOwnContext(Binding chosen) throws SQLException {
    if (home != null && home != chosen && home.session.continuity.hasContextSetBySql()) {
      throw new SQLException(
          "This handle has set its schema, database, role or a custom setting by SQL, and the current transaction uses another connection,"
              + " where the statement could reach other data. Use setSchema or setCatalog, or borrow a handle in this transaction",
          "25000");
    }
  }

  /** Gives a binding the settings that it lacks. If that fails, no statement runs there. */
  private Binding configure(Binding chosen) throws SQLException {
    if (settings != null) {
      boolean outdated = chosen.settingsVersion != settings.version;
      if (outdated || chosen.configuredFor != this) {
        settings.applyModes(chosen);
      }
      if (outdated || chosen.propertiesOf != this) {
        settings.applyProperties(chosen);
      }
      chosen.settingsVersion = settings.version;
    }
    if (chosen.namespace != null
        || (settings != null && settings.hasNames())
        || (madeIn != null && !madeIn.names.isEmpty())) {
      chosen.namespace().switchTo(this);
    }
    chosen.configuredFor = this;
    chosen.propertiesOf = this;
    return chosen;
  }

  /** A connection that was aborted to end its transaction is replaced. Any other loss is final. */
  private void dropIfAborted() throws SQLException {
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

  private Binding inside(TransactionLease lease) throws SQLException {
    Binding wanted = lease.requireHeld();
    if (wanted == binding) {
      return wanted;
    } else if (earlier.contains(wanted)) {
      return switchTo(wanted);
    } else if (!wanted.share(this)) {
      throw requireNonNull(jta).refusal();
    }
    return moveTo(wanted);
  }

  private Binding outsideTransaction() throws SQLException {
    Binding own = freeBinding();
    if (own != null) {
      return own == binding ? own : switchTo(own);
    }
    return bindTo(pool.borrowAgain(key));
  }

  /** Returns the binding on which the handle can work outside any transaction, if it has one. */
  private @Nullable Binding freeBinding() {
    if (home != null && !home.isInTransaction()) {
      return home;
    }
    if (binding != null && takesAsHome(binding)) {
      return binding;
    }
    return earlier.stream().filter(this::takesAsHome).findFirst().orElse(null);
  }

  private boolean takesAsHome(Binding held) {
    boolean free = !held.isInTransaction() && !held.isOnReplica() && held.claim(this);
    home = free ? held : home;
    return free;
  }

  /** The handle's own connection serves the transaction, so its statements and its state go on. */
  private TransactionLease leaseForTransaction() throws SQLException {
    Binding own = freeBinding();
    if (own != null && own.session.transaction.mayHaveWritten() && own.session.control.hasBegun()) {
      throw new SQLException(
          "This connection has uncommitted work from before the JTA transaction. Commit that work or roll it back before the transaction begins",
          "25001");
    }
    if (own != null && own.isOnReplica()) {
      requireNonNull(pool.routing).leaveReplica(this, own);
    } else if (own != null && own.enterTransaction()) {
      return new TransactionLease(own);
    }
    return TransactionLease.of(pool.borrowAgain(key));
  }

  /** Makes a binding that is new to the handle its current one. */
  final Binding moveTo(Binding next) throws SQLException {
    switchTo(next);
    pool.rebound(this);
    next.session.continuity.arrive(fromOtherSessions);
    return next;
  }

  private Binding switchTo(Binding next) throws SQLException {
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
    for (LogicalStatement statement : statements) {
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
      for (LogicalStatement statement : statements) {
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

  final <S extends LogicalStatement> S adopt(S statement) {
    if (statements.isEmpty()) {
      statements = new ArrayList<>(2);
    }
    statements.add(statement);
    return statement;
  }

  final void forget(LogicalStatement statement) {
    int index = statements.lastIndexOf(statement);
    if (index >= 0) {
      statements.remove(index);
    }
  }

  @Override
  final void finishClose() throws SQLException {
    List<LogicalStatement> leftOpen = statements;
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
  private void closeOn(Binding held, List<LogicalStatement> leftOpen) throws SQLException {
    try {
      if (!leftOpen.isEmpty() && !held.isOnlyFor(this)) {
        for (LogicalStatement statement : leftOpen) {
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
