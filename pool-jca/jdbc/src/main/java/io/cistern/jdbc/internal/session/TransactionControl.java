package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.RoundTrips.Call;
import io.cistern.jdbc.internal.dialect.Sql;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Begins and ends a session's transactions, and sends no more than they need. Only the holder of
 * the session uses this class.
 */
public final class TransactionControl {
  /** The effects of a transaction that has run plain queries, and nothing else. */
  private static final int PLAIN = Change.RAN;

  private final Session session;
  private final BackgroundEnd background;

  private boolean inJta;

  /** What begins the JTA transaction in the database, until its first work. */
  private @Nullable SqlAction jtaStart;

  /** Whether there has been work in manual commit or in JTA since the last end. */
  private boolean begun;

  /** The effects of the open transaction's statements. */
  private int effects;

  TransactionControl(Session session) {
    this.session = session;
    background = new BackgroundEnd(session);
  }

  public boolean isInJta() {
    return inJta;
  }

  /** Whether the transaction has had its first work. Any thread may ask, for a report. */
  public boolean hasBegun() {
    return begun;
  }

  /** Whether the open transaction is known to have run a statement. */
  public boolean hasRunStatement() {
    return effects != 0;
  }

  /** Whether a call must reach the driver now, because a transaction may be open. */
  boolean mayBeInTransaction() throws SQLException {
    return begun
        || !session.modes.defers()
        || (!background.isPending() && session.commands.hasBegunUnseen());
  }

  /** Notes work, after which a transaction may be open. The modes have been sent. */
  void beginWork() throws SQLException {
    SqlAction start = jtaStart;
    if (start != null) {
      start.run();
      jtaStart = null;
    }
    boolean begins = !begun;
    begun = inJta || !session.modes.isAutoCommit();
    if (begins && begun) {
      session.writes.transactionBegins();
    }
  }

  void beforeStatement(int ofStatement) {
    effects |= begun ? ofStatement : 0;
  }

  public void setAutoCommit(boolean autoCommit, boolean nothingOpen) throws SQLException {
    SessionModes modes = session.modes;
    if (!autoCommit || modes.isAutoCommit() || !mayBeInTransaction()) {
      modes.setAutoCommit(autoCommit);
      return;
    }
    // The caller may be a finally block, after which the connection must not stay in manual commit.
    try {
      prepareToCommit();
      session.writes.beforeCommit();
      if (modes.defers() && mayBeInTransaction()) {
        end(true, nothingOpen);
      }
      modes.setAutoCommit(true);
    } catch (SQLException failure) {
      TransactionTracker.alsoRun(
          () -> {
            rollback(false);
            modes.setAutoCommit(true);
          },
          failure);
      throw failure;
    } finally {
      ended();
    }
  }

  /**
   * Commits, or rolls back and throws if the commit would store less than all.
   *
   * @param nothingOpen whether no statement or result could notice when the commit is sent
   */
  public void commit(boolean nothingOpen) throws SQLException {
    if (session.modes.isAutoCommit()) {
      session.beforeCall(false);
      session.raw.commit(); // The driver refuses that in its own words, or does nothing.
      return;
    }
    try {
      if (hasWork()) {
        prepareToCommit();
        session.writes.beforeCommit();
        end(true, nothingOpen);
      }
    } catch (SQLException e) {
      // Unless the question about lost work has gone unanswered, the transaction is over.
      if (!session.transaction.isUnexamined()) {
        ended();
      }
      throw e;
    }
    ended();
  }

  public void rollback(boolean nothingOpen) throws SQLException {
    if (session.modes.isAutoCommit()) {
      session.beforeCall(false);
      session.raw.rollback();
    } else if (hasWork()) {
      end(false, nothingOpen);
    }
    ended();
  }

  private boolean hasWork() throws SQLException {
    if (!mayBeInTransaction()) {
      session.modes.countSaved(Call.END_WITHOUT_WORK, false);
      return false;
    }
    session.beforeCall(false);
    return true;
  }

  private void prepareToCommit() throws SQLException {
    session.transaction.refuseIfWorkIsLost();
    if (session.transaction.isAborted()) {
      session.raw.rollback();
    }
  }

  private void end(boolean commit, boolean nothingOpen) throws SQLException {
    end(callToEnd(commit), nothingOpen);
  }

  /** Returns the call that ends a local transaction. */
  public SqlAction callToEnd(boolean commit) throws SQLException {
    if (begun && session.modes.defers() && session.commands.skipsEnd()) {
      return () -> Sql.execute(session.raw, commit ? "COMMIT" : "ROLLBACK");
    }
    return commit ? session.raw::commit : session.raw::rollback;
  }

  /** Ends the transaction with the given call, which a worker may make. */
  public void end(SqlAction call, boolean nothingOpen) throws SQLException {
    if (nothingOpen && nothingDependsOnEnd()) {
      background.end(call);
    } else {
      session.whileRunning(call);
    }
  }

  private boolean nothingDependsOnEnd() throws SQLException {
    SessionModes modes = session.modes;
    return begun
        && modes.defers()
        && modes.isReadOnly()
        && !modes.isSerializable()
        && effects == PLAIN
        && (session.changes
                & (SessionCleaner.TO_UNDO | Change.FAILED | Change.CANCELLED | Change.LOCATOR))
            == 0;
  }

  /** Whether the transaction is read-only and has written nothing, so that it needs no prepare. */
  public boolean onlyRead() {
    return session.physical.origin().key.replica() != null
        || (session.modes.defers() && session.modes.isReadOnly() && (effects & Effect.WRITE) == 0);
  }

  /** Is called when a lease ends with nothing open. A worker may then roll its transaction back. */
  void rollBackIfPlain() throws SQLException {
    if (!inJta && nothingDependsOnEnd()) {
      SqlAction rollback = callToEnd(false);
      background.end(() -> session.timeLimit.within(session.rules.timeLimitMillis(), rollback));
      ended();
    }
  }

  /** Rolls back what a borrower has left, in manual commit. */
  void rollBackLeftovers() throws SQLException {
    if (mayBeInTransaction()) {
      callToEnd(false).run();
    }
  }

  /**
   * Makes the session a part of a JTA transaction, which does not begin before its first work.
   *
   * @param manual whether the driver is to be in manual commit for it
   */
  public void joinJta(boolean manual) throws SQLException {
    if (begun) {
      commit(false);
    }
    inJta = true;
    session.note(Change.MODE);
    if (manual && session.modes.defers()) {
      session.modes.setAutoCommit(false);
    }
    session.needsSetUp = true;
  }

  /**
   * Says how the JTA transaction begins, at its first work.
   *
   * @param startBranch null for a local transaction
   */
  public void beginJta(boolean manual, @Nullable SqlAction startBranch) throws SQLException {
    session.transaction.beginInJta(startBranch != null);
    if (manual && session.modes.defers() && session.modes.isAutoCommit()) {
      session.modes.setAutoCommit(false);
    }
    jtaStart =
        () -> {
          if (manual && session.modes.isAutoCommit()) {
            session.modes.setAutoCommit(false);
          }
          if (startBranch != null) {
            startBranch.run();
            if (session.modes.isReadOnly()) {
              session.commands.startedReadOnlyBranch();
            }
          }
        };
    begun = false;
    session.needsSetUp = true;
  }

  /** Whether the database knows of the JTA transaction, so that it has to hear of its outcome. */
  public boolean hasBegunJta() {
    return begun && jtaStart == null;
  }

  /** Notes that the database has been told the outcome. */
  public void ended() {
    session.writes.afterEnd();
    begun = false;
    effects = 0;
    session.needsSetUp = true;
    session.transaction.ended();
    session.continuity.transactionEnded();
    session.locatorsEnded();
  }

  /**
   * Readies a session for another transaction or handle of the same lease, and rolls back what is
   * open.
   */
  public void handOver() throws SQLException {
    if (!background.isPending() && !session.raw.getAutoCommit()) {
      rollBackLeftovers();
    }
    leaseEnded();
    session.transaction.leaveJta();
    session.modes.wantDefaultTransaction();
    session.modes.setAutoCommit(session.defaults.autoCommit());
    session.publishDefinitions();
  }

  void leaseEnded() {
    inJta = false;
    jtaStart = null;
    begun = false;
    effects = 0;
  }

  /** Whether a worker may be using the connection. */
  public boolean isEnding() {
    return background.isPending();
  }

  /** Waits until no worker uses the connection. */
  public void awaitEnd() throws SQLException {
    background.await();
  }

  void afterEnd(Runnable step) {
    background.afterwards(step);
  }
}
