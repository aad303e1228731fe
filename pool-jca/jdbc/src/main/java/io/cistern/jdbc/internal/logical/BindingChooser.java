package io.cistern.jdbc.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.logical.JtaTransactions.State;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionModes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the binding for each call of a logical handle, from the thread's JTA transaction and the
 * handle's modes, and gives that binding the handle's settings. The caller holds the handle's lock.
 */
public abstract class BindingChooser extends BindingOwner {
  final JdbcKey key;
  final @Nullable JtaTransactions jta;

  @Nullable HandleSettings settings;

  /**
   * The transactions in which the handle has been borrowed or used, the latest first. It is null
   * while there is none but {@link #madeIn}.
   */
  private @Nullable List<TransactionLease> joined;

  /** The transaction that the call under way works in though its thread has none, if any. */
  private @Nullable TransactionLease helped;

  BindingChooser(LogicalPool pool, JdbcKey key, @Nullable JtaTransactions jta, Session session) {
    super(pool, session);
    this.key = key;
    this.jta = jta;
  }

  final State jtaState() {
    State own = jta == null ? State.NONE : jta.state();
    TransactionLease others = own == State.NONE ? leaseOfOtherThread() : null;
    State state = others == null ? own : others.threads.state();
    helped = state != own ? others : null;
    return state;
  }

  /** Returns the handle's transaction that decides for a thread without one of its own, if any. */
  private @Nullable TransactionLease leaseOfOtherThread() {
    if (joined == null) {
      return madeIn;
    }
    for (TransactionLease lease : joined) {
      if (lease.threads.concernsThisThread()) {
        return lease;
      }
    }
    return null;
  }

  /** Notes that a transaction's own thread uses the handle, and may pass it to other threads. */
  private void noteUseIn(TransactionLease lease) {
    lease.threads.usedByOwner();
    if (joined == null ? lease != madeIn : joined.get(0) != lease) {
      List<TransactionLease> next = new ArrayList<>(2);
      if (joined != null) {
        next.addAll(joined);
      } else if (madeIn != null) {
        next.add(madeIn);
      }
      next.removeIf(other -> other == lease || other.threads.hasEnded());
      next.add(0, lease);
      joined = next;
    }
  }

  /** Returns the connection of the transaction whose state {@link #jtaState} has just told. */
  final @Nullable TransactionLease findLease() {
    return helped != null ? helped : requireNonNull(jta).find(key);
  }

  /** Returns the binding for a call that makes a statement, or asks or changes a setting. */
  final Binding bind() throws SQLException {
    return bindWithin(Lender.NO_OWN_LIMIT);
  }

  /** The same, with a limit in nanoseconds on the wait for a connection. */
  final Binding bindWithin(long longestWait) throws SQLException {
    return bind(jtaState(), false, longestWait);
  }

  /** Returns the binding for a call that must belong to the thread's transaction. */
  final Binding bindForWork() throws SQLException {
    State state = jtaState();
    Binding chosen = bind(state, true, Lender.NO_OWN_LIMIT);
    chosen.session.refuseWrites(state == State.ROLLBACK_ONLY, refusalOfWrites(state, chosen));
    return chosen;
  }

  private @Nullable SQLException refusalOfWrites(State state, Binding chosen) {
    if (state == State.NONE) {
      TransactionLease others = leaseOfOtherThread();
      return others == null ? null : others.threads.refusalOfWrites();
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

  private Binding bind(State state, boolean isWork, long longestWait) throws SQLException {
    endRest();
    if (state == State.OVER) {
      throw requireNonNull(jta).refusal();
    }
    dropIfAborted();
    TransactionLease lease = state == State.NONE ? null : findLease();
    if (lease == null && state == State.ACTIVE) {
      lease = requireNonNull(jta).join(key, () -> leaseForTransaction(longestWait));
    }
    if (lease != null && helped == null) {
      noteUseIn(lease);
    } else if (lease != null && isWork) {
      lease.threads.usedByHelper();
    }
    Binding chosen = configure(lease == null ? outsideTransaction(longestWait) : inside(lease));
    if (isWork) {
      requireOwnContext(chosen);
      chosen = route(chosen);
      if (chosen.isOnReplica()) {
        requireNonNull(pool.routing).beforeWork(chosen);
      }
      chosen.used = true;
      if (lease != null) {
        lease.beforeWork(state == State.ACTIVE && helped == null);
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

  private Binding outsideTransaction(long longestWait) throws SQLException {
    Binding own = freeBinding();
    if (own != null) {
      return own == binding ? own : switchTo(own);
    }
    return bindTo(pool.borrowAgain(key, longestWait));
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
  private TransactionLease leaseForTransaction(long longestWait) throws SQLException {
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
    return TransactionLease.of(pool.borrowAgain(key, longestWait));
  }
}
