package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.SessionCommands;
import io.cistern.jdbc.internal.dialect.SqlErrors;
import io.cistern.jdbc.internal.dialect.TransactionMark;
import io.cistern.jdbc.internal.dialect.TransactionState;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Savepoint;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Follows a session's transaction, so that a commit fails when, and only when, work that the
 * application believes stored has been lost.
 *
 * <p>Only the holder of the session uses it. What a failure has done to the transaction is asked
 * just before the next statement or the commit, so a failure that is followed by a rollback costs
 * no round trip.
 */
public final class TransactionTracker {
  private final Connection raw;
  private final SessionCommands commands;
  private final boolean ddlCommits;

  /** Whether the transaction belongs to JTA, and the database does not guard it as an XA branch. */
  private boolean needsMarks;

  private boolean inJta;

  /** Whether the driver's own objects were handed out, so that writes and failures go unseen. */
  private boolean exposed;

  /** Whether a statement has succeeded that may have written, and is not yet committed. */
  private boolean wrote;

  /** The effects of the statement that is running. */
  private int running;

  /** Whether the running statement is known to have no unseen work before it in its transaction. */
  private boolean allSeen;

  /** The failure of such a statement. */
  private @Nullable SQLException failedAllSeen;

  /** The connection's traffic when its transaction was last known to have no unseen work, or -1. */
  private long seenTraffic = -1;

  private boolean sawFailure;
  private @Nullable SQLException unexamined;

  /** Whether the unexamined failure may have come after some of its statement's writes. */
  private boolean failedPartly;

  /** Whether the unexamined failure is of DDL, which commits before it runs. */
  private boolean failedAfterCommitting;

  private @Nullable SQLException abortedBy;

  /** The failure with which the database has rolled earlier writes back. */
  private @Nullable SQLException lostTo;

  private @Nullable SQLException reportedLoss;

  private @Nullable TransactionMark mark;
  private boolean wroteBeforeMark;
  private boolean committedEarly;

  /** Whether the transaction had written before any of its savepoints, whose names are not read. */
  private boolean wroteBeforeAnySavepoint;

  /** For each savepoint of JDBC's, whether the transaction had written before it. */
  private @Nullable IdentityHashMap<Savepoint, Boolean> savepoints;

  private int savepointRollbacks;

  TransactionTracker(Connection raw, SessionCommands commands) throws SQLException {
    this.raw = raw;
    this.commands = commands;
    ddlCommits = commitsOnDdl(raw);
  }

  private static boolean commitsOnDdl(Connection raw) throws SQLException {
    try {
      DatabaseMetaData metaData = raw.getMetaData();
      return metaData != null && metaData.dataDefinitionCausesTransactionCommit();
    } catch (SQLException | UnsupportedOperationException | AbstractMethodError unknown) {
      if (raw.isClosed()) {
        throw unknown;
      }
      return false;
    }
  }

  /** Notes that a JTA transaction has begun, as an XA branch or as a local transaction. */
  public void beginInJta(boolean asBranch) {
    inJta = true;
    needsMarks = !asBranch;
  }

  /** Whether a statement would commit writes that belong to the transaction. */
  public boolean wouldCommitWrites(int effects) throws SQLException {
    if (!ddlCommits || (effects & Effect.IMPLICIT_COMMIT) == 0) {
      return false;
    }
    examine();
    return (effects & Effect.WRITE_BEFORE_DDL) != 0
        || (wrote && commands.confirmsUncommittedWrites());
  }

  void beforeStatement(int effects) throws SQLException {
    examine();
    if ((effects & (Effect.COMMIT | (ddlCommits ? Effect.IMPLICIT_COMMIT : 0))) != 0) {
      refuseIfWorkIsLost();
    }
    if ((effects & Effect.MAY_END) != 0 && (needsMarks || (wrote && !inJta))) {
      mark = commands.markTransaction();
      wroteBeforeMark = wrote;
    }
    running = effects;
    allSeen =
        exposed
            && (commands.knowsOfNoTransaction()
                || (seenTraffic >= 0 && seenTraffic == commands.traffic()));
  }

  /**
   * Notes that the running statement has succeeded.
   *
   * @param changedRows false if its update count is known to be zero
   */
  void afterStatement(boolean changedRows) throws SQLException {
    int effects = running;
    running = 0;
    if (allSeen) {
      seenTraffic = commands.traffic();
      allSeen = false;
    }
    abortedBy = null;
    savepointRollbacks += (effects & Effect.ROLLBACK_TO_SAVEPOINT) != 0 ? 1 : 0;
    if ((effects & Effect.END) != 0) {
      ended();
    } else if ((effects & Effect.ROLLBACK_TO_SAVEPOINT) != 0 && !exposed) {
      wrote &= wroteBeforeAnySavepoint;
    }
    boolean committed = ddlCommits && (effects & Effect.IMPLICIT_COMMIT) != 0;
    if (committed) {
      wrote = false;
    } else if ((effects & Effect.WRITE) != 0
        && (changedRows || (effects & Effect.UNCOUNTED_WRITE) != 0)) {
      wrote = commands.mayBeInTransaction();
    }
    wroteBeforeAnySavepoint |=
        wrote && (effects & (Effect.SAVEPOINT | Effect.PROCEDURE | Effect.MAY_END)) != 0;
  }

  @SuppressWarnings("ReferenceEquality") // The pool's own report comes back as a failure.
  void failed(SQLException failure) {
    if (failure == reportedLoss) {
      return;
    }
    sawFailure = true;
    failedAllSeen = allSeen ? failure : failedAllSeen;
    allSeen = false;
    failedAfterCommitting |=
        ddlCommits
            && (running & (Effect.IMPLICIT_COMMIT | Effect.WRITE_BEFORE_DDL))
                == Effect.IMPLICIT_COMMIT;
    if (unexamined == null
        || (SqlErrors.isRollback(failure) && !SqlErrors.isRollback(unexamined))) {
      unexamined = failure;
    }
    failedPartly |=
        (running & Effect.WRITE) != 0 && (running & (Change.BATCH | Effect.UNCOUNTED_WRITE)) != 0;
    running = 0;
  }

  /**
   * A commit that is never sent has a known outcome, unlike one that is sent on a dead connection.
   */
  void connectionLost(SQLException failure) {
    if (lostTo == null && (wrote || inJta)) {
      lostTo = failure;
    }
    unexamined = null;
  }

  /** Notes that the driver's own objects are handed out for the first time in this lease. */
  void exposed() throws SQLException {
    seenTraffic = commands.traffic();
    failedAllSeen = abortedBy != null ? abortedBy : unexamined;
    exposed = true;
  }

  /** Returns the failure to report if a commit would not store all the work, and otherwise null. */
  public @Nullable SQLException lostWork() throws SQLException {
    examine();
    if (lostTo != null) {
      return loss(
          "the database had already undone its earlier work",
          SqlErrors.isRollback(lostTo) ? lostTo.getSQLState() : "40000",
          lostTo);
    }
    return (wrote || mayHaveWrittenUnseen()) && isAborted()
        ? loss("one of its statements had failed", "25P02", abortedBy)
        : null;
  }

  /** An aborted transaction takes no write, so only the work before its failure counts. */
  private boolean mayHaveWrittenUnseen() throws SQLException {
    return exposed && (failedAllSeen == null || !commands.isAbortedBy(failedAllSeen));
  }

  private SQLException loss(String why, @Nullable String state, @Nullable SQLException cause) {
    return new SQLTransactionRollbackException(
        "The transaction was rolled back and "
            + (committedEarly ? "a routine may have stored a part of it" : "nothing was stored")
            + ", because "
            + why
            + (cause == null ? "" : ": " + cause.getMessage()),
        state,
        cause);
  }

  /** Whether the database refuses all work, a commit included, until a rollback. */
  public boolean isAborted() throws SQLException {
    return (sawFailure || exposed) && commands.isTransactionAborted();
  }

  /** Whether SQL that the pool could not see has committed some of a JTA transaction's work. */
  public boolean hasCommittedEarly() throws SQLException {
    if (mark != null) {
      examine();
    }
    return committedEarly;
  }

  /** The same by what is known now, for a thread that may not use the connection. */
  public boolean mayHaveCommittedEarly() {
    return committedEarly || mark != null;
  }

  /** Whether a failure's effect on the transaction has yet to be asked. */
  boolean isUnexamined() {
    return unexamined != null || mark != null;
  }

  /** Whether a rollback now would undo something that the application has written. */
  public boolean mayHaveWritten() {
    return wrote || exposed || lostTo != null;
  }

  /** Returns the connection on which to set a savepoint. */
  public Connection forSavepoints() throws SQLException {
    return inJta && !needsMarks ? commands.forSavepointsInBranch() : raw;
  }

  public Savepoint noteSavepoint(Savepoint savepoint) {
    if (savepoints == null) {
      savepoints = new IdentityHashMap<>();
    }
    savepoints.put(savepoint, wrote);
    wroteBeforeAnySavepoint |= wrote;
    return savepoint;
  }

  public void rollBackTo(Savepoint savepoint) throws SQLException {
    forSavepoints().rollback(savepoint);
    savepointRollbacks++;
    // The savepoint would have ended with its transaction, so the last failure undid nothing.
    unexamined = null;
    failedPartly = false;
    failedAfterCommitting = false;
    abortedBy = null;
    wrote = savepoints == null ? wrote : savepoints.getOrDefault(savepoint, wrote);
  }

  /** Counts the session's rollbacks to a savepoint, by JDBC or by SQL. */
  public int savepointRollbacks() {
    return savepointRollbacks;
  }

  public void release(Savepoint savepoint) throws SQLException {
    raw.releaseSavepoint(savepoint);
    if (savepoints != null) {
      savepoints.remove(savepoint);
    }
  }

  /** Asks what the last failure, or the last statement that could not be seen, has done. */
  public void examine() throws SQLException {
    SQLException failure = unexamined;
    TransactionMark pending = mark;
    unexamined = null;
    mark = null;
    try {
      if (pending != null) {
        apply(pending.check(failure != null), failure);
      } else if (failure != null) {
        apply(commands.transactionAfter(failure, wrote || failedPartly), failure);
      }
      failedPartly = false;
      failedAfterCommitting = false;
    } catch (SQLException e) {
      // Until the question has been answered, no commit may pass.
      unexamined = failure;
      mark = pending;
      throw e;
    }
  }

  private void apply(TransactionState state, SQLException failure) throws SQLException {
    switch (state) {
      case OPEN -> wrote |= failedPartly && commands.mayBeInTransaction();
      case ABORTED -> abortedBy = abortedBy == null ? failure : abortedBy;
      case ROLLED_BACK -> {
        boolean wroteUnseen =
            exposed && SqlErrors.isRollback(failure) && (inJta || !raw.getAutoCommit());
        if (lostTo == null && (wrote || wroteUnseen) && !failedAfterCommitting) {
          lostTo = failure;
        }
        wrote = false;
      }
    }
  }

  private void apply(TransactionMark.Ending ending, @Nullable SQLException failure)
      throws SQLException {
    if (failure != null) {
      wrote =
          (failedPartly || (wrote && ending == TransactionMark.Ending.NONE))
              && commands.mayBeInTransaction();
    }
    if (ending == TransactionMark.Ending.NONE) {
      return;
    }
    committedEarly |= ending != TransactionMark.Ending.ROLLED_BACK;
    if (ending != TransactionMark.Ending.COMMITTED && wroteBeforeMark && lostTo == null) {
      lostTo = failure != null ? failure : new SQLException("A routine has ended the transaction");
    }
  }

  void refuseIfWorkIsLost() throws SQLException {
    SQLException lost = lostWork();
    if (lost == null) {
      return;
    }
    // A JTA transaction stays doomed until its manager ends it.
    if (!inJta) {
      alsoRun(raw.getAutoCommit() ? commands::rollBackSqlTransaction : raw::rollback, lost);
      ended();
    }
    reportedLoss = lost;
    throw lost;
  }

  static void alsoRun(SqlAction step, SQLException reported) {
    try {
      step.run();
    } catch (SQLException e) {
      reported.addSuppressed(e);
    }
  }

  void ended() {
    wrote = false;
    sawFailure = false;
    allSeen = false;
    failedAllSeen = null;
    unexamined = null;
    failedPartly = false;
    failedAfterCommitting = false;
    abortedBy = null;
    lostTo = null;
    savepoints = null;
    wroteBeforeAnySavepoint = false;
    mark = null;
    committedEarly = false;
  }

  void leaveJta() {
    ended();
    inJta = false;
    needsMarks = false;
  }

  void leaseEnded() {
    leaveJta();
    running = 0;
    exposed = false;
    reportedLoss = null;
  }
}
