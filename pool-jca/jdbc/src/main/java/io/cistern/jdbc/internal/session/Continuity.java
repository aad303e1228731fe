package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.SessionContext;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What a handle's statements have left in its session for later ones to read, and what the handle
 * has lost by moving to another session. A statement that reads what is lost gets an error, and the
 * pool then pins all handles that could meet the same. Only the holder of the session uses this.
 */
public final class Continuity {
  private static final int READS_IDS = Effect.READS_ID | Effect.READS_SEQUENCE;
  private static final int LEAVES = Effect.GENERATES_ID | Change.RAN;

  private final Session session;

  /** The effects of the borrower's statements on other sessions. */
  private int elsewhere;

  /** The effects of the last statement, if it was no part of a transaction that has ended. */
  private int last;

  private boolean hasContextSetBySql;

  Continuity(Session session) {
    this.session = session;
  }

  /** Returns what a handle takes along to its next session. */
  public int leave() {
    return elsewhere | (int) (session.changes & LEAVES);
  }

  /** Takes what {@link #leave} has returned. */
  public void arrive(int fromOtherSessions) {
    if (fromOtherSessions != 0) {
      session.note(Change.MODE);
      elsewhere |= fromOtherSessions;
    }
  }

  void beforeStatement(int effects) throws SQLException {
    GeneratedIds.Usage usage = session.rules.idUsage;
    if ((effects & Effect.READS_DIAGNOSTICS) != 0) {
      usage.noteDiagnostics();
    }
    if (elsewhere != 0) {
      boolean hasOwnIds =
          (session.changes & Effect.GENERATES_ID) != 0 && !session.generatedIds.hasOthersIds();
      if ((effects & READS_IDS) != 0 && (elsewhere & Effect.GENERATES_ID) != 0 && !hasOwnIds) {
        usage.note(effects);
        throw moved("generated its last id");
      }
      if ((effects & Effect.READS_DIAGNOSTICS) != 0 && (session.changes & Change.RAN) == 0) {
        throw moved("ran its last statement");
      }
    }
    last = effects;
  }

  private static SQLException moved(String what) {
    return new SQLException(
        "This handle "
            + what
            + " on another connection, which the pool has lent on. From now on the pool keeps the"
            + " connection of a handle that could ask so. getGeneratedKeys() always works",
        "55000");
  }

  void transactionEnded() {
    last = 0;
  }

  /** Returns what in the session itself keeps the borrower there, or null. Any thread may ask. */
  public @Nullable Pin pin() {
    long changes = session.changes;
    GeneratedIds.Usage usage = session.rules.idUsage;
    if (session.control.hasBegun() || (changes & Effect.TRANSACTION) != 0) {
      return Pin.TRANSACTION;
    } else if ((changes & Change.EXPOSED) != 0) {
      return Pin.UNWRAPPED;
    } else if (hasState()) {
      return Pin.SESSION_STATE;
    } else if ((changes & Change.LOCATOR) != 0) {
      return Pin.OPEN_RESULT;
    }
    boolean mayBeAsked =
        (last & (Effect.WRITE | Effect.GENERATES_ID | Effect.COUNTS_ROWS)) != 0
            || ((changes & Effect.GENERATES_ID) != 0 && usage.readsGenerated())
            || ((changes & Change.RAN) != 0 && usage.readsDiagnostics())
            // The pool does not know by which words this database reads an id.
            || ((changes & Effect.GENERATES_ID) != 0 && !session.storedCode.isWatched());
    return mayBeAsked ? Pin.LAST_STATEMENT : null;
  }

  /** Whether the session may hold something that another session could not be given. */
  public boolean hasState() {
    int state = Effect.ROUTINE_STATE | Effect.UNKNOWN_CALL | Effect.PROCEDURE | Effect.TEMPORARY;
    return (session.changes & (Session.CHANGES_MEANING | state)) != 0
        || ((session.changedProperties & SessionProperty.SCHEMA.bit) != 0
            && session.dialect.hasSearchPath())
        || ((session.changes & Change.RAN) != 0
            && session.storedCode.version() != session.storedCodeVersion);
  }

  /** Whether SQL has certainly changed the session, where {@link #hasState} also counts doubts. */
  public boolean hasStateSetBySql() {
    return (session.changes & (Effect.SESSION | Effect.LASTING | Effect.TEMPORARY)) != 0;
  }

  void noteSessionChange(String sql) {
    hasContextSetBySql |= SessionContext.isSetBy(sql, session.dialect.syntax());
  }

  /** Whether the same statement could reach other tables or rows in another session. */
  public boolean hasContextSetBySql() {
    return hasContextSetBySql;
  }

  /** Whether the borrower has objects of the driver's that use this connection. */
  public boolean hasLentObjects() {
    return (session.changes & (Change.EXPOSED | Change.LOCATOR)) != 0;
  }

  /** Whether a transaction is open, one that SQL has begun included. */
  public boolean isInTransaction() throws SQLException {
    return session.control.hasBegun()
        || ((session.changes & Effect.TRANSACTION) != 0 && session.commands.mayBeInTransaction());
  }

  void leaseEnded() {
    hasContextSetBySql = false;
    elsewhere = 0;
    last = 0;
  }
}
