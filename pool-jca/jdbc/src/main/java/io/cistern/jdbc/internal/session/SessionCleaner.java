package io.cistern.jdbc.internal.session;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.config.SessionReset;
import io.cistern.jdbc.internal.sql.Effect;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Makes a session as it was when new, at the end of a lease. The work runs on the thread that
 * closes the handle, so that the borrower's locks are free when {@code close()} returns.
 */
public final class SessionCleaner {
  /** The changes that have to be undone by a call of the driver's. */
  static final long TO_UNDO =
      Session.CHANGES_MEANING
          | Effect.ROUTINE_STATE
          | Effect.TRANSACTION
          | Effect.SCHEMA
          | Effect.DEFINITION
          | Effect.UNKNOWN_CALL
          | Change.PROPERTY
          | Change.MODE_IN_TRANSACTION;

  private final Session session;
  private final Slot<Session> slot;
  private final Connection raw;
  private final SessionRules rules;

  private SessionCleaner(Slot<Session> slot) {
    this.slot = slot;
    session = slot.connection();
    raw = session.raw;
    rules = session.rules;
  }

  /**
   * Returns the connection if there is nothing to undo, and tells whether it did. Only the thread
   * that borrowed may call this. It writes no field, so that it erases nothing if another thread
   * closes the handle at the same time.
   */
  public static boolean giveBackIfClean(Session session, Slot<Session> slot, long lease) {
    long changes = session.changes;
    if (session.usedByOtherThread
        || (changes != 0 && (changes != Change.USED || session.rules.cleansAfterAnyUse))) {
      return false;
    }
    try {
      if (changes != 0) {
        if (!slot.isHeld(lease) || !session.defaults.isSettled()) {
          return false;
        }
        session.raw.clearWarnings();
      }
      if (session.marksRequests && slot.isHeld(lease)) {
        session.raw.endRequest();
      }
    } catch (SQLException | RuntimeException e) {
      return false; // The longer way meets the failure again, and deals with it.
    }
    slot.release(lease);
    return true;
  }

  /**
   * Cleans the session and returns it to the pool, or else has it replaced. The caller has begun
   * the slot's reset.
   *
   * @param leftOpen what the borrower did not close
   * @param mayBeInUse whether a call of the borrower's may still be under way
   */
  public static void giveBack(
      Slot<Session> slot, long lease, List<? extends OpenResource> leftOpen, boolean mayBeInUse) {
    Session session = slot.connection();
    session.writes.afterEnd();
    if (mayBeInUse
        || session.otherThreadsCalls.get() > 0
        || session.cancelling.get() > 0
        || slot.failedLease == lease) {
      // The call could still reach the connection once it is the next borrower's.
      slot.revoke(lease, CloseReason.REVOKED);
      return;
    }
    if (session.usedByOtherThread) {
      session.usedByOtherThread = false;
    }
    try {
      if (leftOpen.isEmpty()) {
        session.control.rollBackIfPlain();
      }
    } catch (SQLException | RuntimeException e) {
      slot.revoke(lease, CloseReason.UNCLEAN);
      return;
    }
    if (session.control.isEnding()) {
      session.control.afterEnd(() -> cleanAndRelease(slot, lease, leftOpen));
    } else {
      cleanAndRelease(slot, lease, leftOpen);
    }
  }

  private static void cleanAndRelease(
      Slot<Session> slot, long lease, List<? extends OpenResource> leftOpen) {
    Session session = slot.connection();
    boolean clean = false;
    boolean checksStoredCode = (session.changes & Change.RAN) != 0 && session.storedCode.isDue();
    try {
      SessionCleaner cleaner = new SessionCleaner(slot);
      if ((session.changes & Change.EXPOSED) == 0) {
        cleaner.clean(leftOpen);
      } else {
        cleaner.cleanOnWorker(leftOpen);
      }
      clean = true;
    } catch (SQLException | RuntimeException e) {
      LOG.log(
          Level.DEBUG,
          "A session could not be reset, so its connection is replaced",
          session.rules.secrets.mask(e));
      if (e instanceof SQLException failure
          && session.rules.errors.isFatal(failure, session.dialect)) {
        slot.reportBroken();
      } else {
        session.rules.counts.replacements.replaced(session, e);
      }
    } finally {
      if (!clean) {
        slot.revoke(lease, CloseReason.UNCLEAN);
      } else if (checksStoredCode && session.storedCode.isDue()) {
        slot.endResetAndValidate(lease);
      } else {
        slot.endReset(lease);
      }
    }
  }

  /**
   * Resets a session that seemed clean, if the stored code has turned out to leave more state than
   * was known.
   */
  static void catchUp(Session session) throws SQLException {
    int version = session.storedCode.version();
    if (session.rules.reset == SessionReset.AUTO
        && (version != session.storedCodeVersion || session.generatedIds.needsReset())) {
      if (!session.commands.canReset()) {
        throw new SQLException("The session may hold state, and cannot be reset");
      }
      session.raw.setAutoCommit(true);
      session.changedProperties |= session.modes.takeChanges();
      reset(session, Effect.SESSION);
      session.changedProperties = 0;
      session.raw.setAutoCommit(session.defaults.autoCommit());
    }
    session.storedCodeVersion = version;
  }

  /**
   * The driver may wait on its own locks, as for a COPY left open, and only an interrupt ends that.
   */
  private void cleanOnWorker(List<? extends OpenResource> leftOpen) throws SQLException {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              clean(leftOpen);
              return true;
            });
    rules.workers.execute(task);
    try {
      task.get(rules.timeLimitMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      task.cancel(true);
      throw new SQLException("The reset did not end well", e);
    }
  }

  private void clean(List<? extends OpenResource> leftOpen) throws SQLException {
    session.control.awaitEnd();
    session.running = null;
    long changes = session.changes;
    session.generatedIds.leaseEnded(changes);
    boolean used = (changes & Change.USED) != 0;
    if ((changes & TO_UNDO) != 0
        || !leftOpen.isEmpty()
        || mayHoldUnseenState()
        || (used && (rules.cleansAfterAnyUse || needsRollbackOrMode()))) {
      session.timeLimit.within(rules.timeLimitMillis(), () -> undo(leftOpen));
    }
    if (session.marksRequests) {
      endRequest();
    }
    raw.clearWarnings();
    session.leaseEnded();
  }

  private boolean needsRollbackOrMode() throws SQLException {
    return session.modes.defers()
        ? !raw.getAutoCommit() && session.control.mayBeInTransaction()
        : !session.defaults.isSettled();
  }

  private boolean mayHoldUnseenState() {
    StoredCodeCache storedCode = session.storedCode;
    return (session.changes & Change.RAN) != 0
        && (storedCode.isOutdated()
            || storedCode.version() != session.storedCodeVersion
            || session.generatedIds.needsReset());
  }

  private void undo(List<? extends OpenResource> leftOpen) throws SQLException {
    for (OpenResource resource : leftOpen) {
      resource.release();
    }
    long changes = session.changes;
    // Even a connection that is to be closed is rolled back now. The rollback comes first, since
    // leaving manual commit would commit.
    boolean manual = !raw.getAutoCommit();
    if (manual) {
      session.control.rollBackLeftovers();
    } else if (mayBeInSqlTransaction()) {
      session.commands.rollBackSqlTransaction();
    }
    if ((changes & Change.MODE_IN_TRANSACTION) != 0) {
      session.commands.forgetTransactionModes();
    }
    if ((changes & Effect.DEFINITION) != 0) {
      session.storedCode.noteDefinition();
    }
    if ((changes & Effect.SCHEMA) != 0 && (session.cache != null || session.dialect.keepsPlans())) {
      rules.schemaVersion.incrementAndGet();
      slot.subPool().suspect();
    }
    if (session.cache != null && rules.clearCacheOnReturn) {
      session.cache.clear();
    }

    boolean checksStoredCode =
        session.storedCode.isWatched()
            && (changes & Change.RAN) != 0
            && ((changes & Effect.UNKNOWN_CALL) != 0 || session.storedCode.isOutdated());
    if (slot.isRetiring()) {
      return;
    }
    if (session.modes.defers()
        && !checksStoredCode
        && stateToRemove() == 0
        && session.changedProperties == 0) {
      return; // The next borrower may want the same modes.
    }
    session.modes.forget();
    // In a transaction, the next borrower's rollback would undo what follows.
    if (manual && (checksStoredCode || stateToRemove() != 0 || session.changedProperties != 0)) {
      raw.setAutoCommit(true);
      manual = false;
    }
    if (!manual) {
      removeState();
    }
    // The check follows the reset, since the borrower's settings could change what it reads.
    if (checksStoredCode && !slot.isRetiring()) {
      session.storedCode.check(raw, rules.timeLimitMillis());
      catchUp(session);
      manual = !raw.getAutoCommit();
    }
    if (manual == session.defaults.autoCommit()) {
      raw.setAutoCommit(manual);
    }
  }

  /** After a failure, the driver's idea of the transaction may be out of date. */
  private boolean mayBeInSqlTransaction() throws SQLException {
    return (session.changes & Change.EXPOSED) != 0
        || ((session.changes & Effect.TRANSACTION) != 0
            && ((session.changes & Change.FAILED) != 0
                || !session.commands.knowsOfNoTransaction()));
  }

  /** Returns the effects that call for a reset, or zero. */
  private long stateToRemove() {
    if (session.defaults.needsResetFor(session.changedProperties)) {
      return Effect.SESSION | (session.changes & Session.CHANGES_MEANING);
    }
    long seen = session.changes & (Session.CHANGES_MEANING | Effect.ROUTINE_STATE);
    boolean unseen =
        session.storedCode.version() != session.storedCodeVersion
            || session.generatedIds.needsReset();
    return switch (rules.reset) {
      case AUTO -> seen | (unseen ? Effect.SESSION : 0);
      case ALWAYS -> seen | Effect.SESSION;
      case NEVER -> 0;
    };
  }

  private void removeState() throws SQLException {
    int version = session.storedCode.version();
    long state = stateToRemove();
    boolean keepsTimeout =
        !session.commands.canLiftTimeouts()
            && (session.changedProperties & SessionProperty.NETWORK_TIMEOUT.bit) != 0;
    if (keepsTimeout
        || (state != 0 && (!session.commands.canReset() || (state & Effect.LASTING) != 0))) {
      rules.counts.sessionResets.increment();
      rules.counts.replacements.replaced(session, null);
      slot.retire(CloseReason.UNCLEAN);
    } else if (state != 0) {
      reset(session, state);
    } else {
      session.defaults.restore(session.changedProperties);
    }
    session.storedCodeVersion = version;
  }

  /**
   * Has the database reset the session, which is in autocommit mode, and sets the session up again.
   */
  private static void reset(Session session, long state) throws SQLException {
    session.rules.counts.sessionResets.increment();
    int properties = session.changedProperties;
    if ((state & Change.EXPOSED) != 0) {
      session.commands.restoreDriverOptions();
      properties |= session.defaults.readableProperties();
    }
    if (session.defaults.isReadOnly() || (properties & SessionProperty.READ_ONLY.bit) != 0) {
      session.raw.setReadOnly(false);
    }
    boolean keepsStatements =
        state == Effect.ROUTINE_STATE
            && session.commands.resetRoutineState(
                session.storedCode.code(), session.defaults.hasInitSql());
    if (!keepsStatements) {
      if (session.cache != null) {
        session.cache.clear();
      }
      session.commands.reset(state, session.storedCode.code());
      session.generatedIds.sessionWasReset();
    }
    session.defaults.applyAfterReset(properties);
  }

  /**
   * A driver's {@code endRequest} may reset the session to the driver's defaults, and not the
   * pool's.
   */
  private void endRequest() throws SQLException {
    raw.endRequest();
    if ((session.changes & Change.FIRST_REQUEST) != 0 && !slot.isRetiring()) {
      session.timeLimit.within(
          rules.timeLimitMillis(),
          () -> {
            if (!session.modes.defers() && !session.defaults.areInForce()) {
              rules.requestsResetSessions = true;
              slot.retire(CloseReason.UNCLEAN);
            } else if (!session.defaults.autoCommit()) {
              raw.rollback();
            }
          });
    }
  }
}
