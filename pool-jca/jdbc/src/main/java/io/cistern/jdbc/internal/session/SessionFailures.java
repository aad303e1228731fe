package io.cistern.jdbc.internal.session;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/**
 * Draws the lessons from a failure of the driver's, for the connection and for its key's others.
 */
public final class SessionFailures {
  /** How long a connection to a read-only server is kept, in case the server's name moves on. */
  private static final long READ_ONLY_AGE = TimeUnit.SECONDS.toNanos(30);

  private static final long READ_ONLY_AGE_AFTER_FAILOVER = TimeUnit.SECONDS.toNanos(1);

  private SessionFailures() {}

  /** The caller holds the slot. */
  public static void report(Slot<Session> slot, SQLException failure) {
    Session session = slot.connection();
    Dialect dialect = session.dialect;
    session.note(Change.FAILED);
    session.transaction.failed(failure);
    session.writes.afterStatement();
    if (session.rules.errors.isFatal(failure, dialect) || session.isClosed()) {
      session.transaction.connectionLost(failure);
      slot.reportBroken();
    } else if (dialect.isReadOnlyServer(failure) && !askedForReadOnly(session)) {
      leaveReadOnlyServer(slot);
    } else if (dialect.isStalePlan(failure)) {
      session.note(Effect.SCHEMA);
    } else if (dialect.isUnknownRoutine(failure)) {
      session.storedCode.forgetNames();
    }
  }

  private static void leaveReadOnlyServer(Slot<Session> slot) {
    Session session = slot.connection();
    long keptFor = session.rules.sawWritableServer ? READ_ONLY_AGE_AFTER_FAILOVER : READ_ONLY_AGE;
    if (!session.commands.wasReadOnlyAtLogin()) {
      slot.subPool().clear(CloseReason.DEMOTED);
    } else if (System.nanoTime() - session.openedAt > keptFor) {
      slot.retire(CloseReason.DEMOTED);
    }
  }

  private static boolean askedForReadOnly(Session session) {
    long mayHaveAsked =
        Effect.TRANSACTION_MODE
            | Effect.TRANSACTION
            | Effect.ROUTINE_STATE
            | Session.CHANGES_MEANING;
    return session.defaults.isReadOnly()
        || session.modes.isReadOnly()
        || (session.changedProperties & SessionProperty.READ_ONLY.bit) != 0
        || (session.changes & mayHaveAsked) != 0;
  }
}
