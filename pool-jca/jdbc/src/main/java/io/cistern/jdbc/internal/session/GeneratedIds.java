package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.SessionCommands;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.ParsedSql;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps a borrower from reading the ids that an earlier borrower's inserts left in the session,
 * through {@code LAST_INSERT_ID()}, {@code currval} and their like.
 *
 * <p>Clearing them costs a round trip, and most applications never read them. They are therefore
 * cleared when a statement is about to read them. After the borrower's own insert that would be too
 * late, since it would clear the borrower's own id. So they are also cleared before an insert that
 * the pool has not seen before, and before every write once any borrower has read one.
 */
final class GeneratedIds {
  /** What the borrowers of one pool have been seen to do. Any thread may use it. */
  static final class Usage {
    private static final int MOST_SHAPES = 10_000;

    private final Set<Integer> insertShapes = ConcurrentHashMap.newKeySet();
    private volatile boolean readsIds;
    private volatile boolean readsSequences;

    /** Whether a statement has read an id together with the row counts or warnings before it. */
    private volatile boolean readsIdsWithDiagnostics;

    private volatile boolean readsDiagnostics;

    void note(int effects) {
      if ((effects & Effect.READS_ID) != 0 && !readsIds) {
        readsIds = true;
      }
      if ((effects & Effect.READS_SEQUENCE) != 0 && !readsSequences) {
        readsSequences = true;
      }
    }

    void noteDiagnostics() {
      readsDiagnostics = true;
    }

    boolean readsGenerated() {
      return readsIds || readsSequences;
    }

    boolean readsDiagnostics() {
      return readsDiagnostics;
    }

    /** Adds {@link Effect#MAY_READ_ID} to the effects of an insert that is new to the pool. */
    int withNovelty(ParsedSql sql, int effects) {
      if ((effects & Effect.GENERATES_ID) == 0 || readsIds || !insertShapes.add(sql.shape())) {
        return effects;
      }
      if (insertShapes.size() > MOST_SHAPES) {
        insertShapes.clear();
      }
      return effects | Effect.MAY_READ_ID;
    }
  }

  private final Usage usage;
  private final SessionCommands commands;

  // What earlier borrowers may have left.
  private boolean hasOthersIds;
  private boolean hasOthersSequenceValues;
  private boolean hasOthersDiagnostics;

  GeneratedIds(Usage usage, SessionCommands commands) {
    this.usage = usage;
    this.commands = commands;
  }

  /**
   * Clears what a statement could otherwise read. Returns false if only a reset can.
   *
   * @param earlier the effects of the borrower's statements so far
   */
  boolean clearBefore(int effects, long earlier) throws SQLException {
    usage.note(effects);
    if ((earlier & Effect.GENERATES_ID) != 0) {
      return true;
    }
    if (commands.keepsGeneratedIds()) {
      refuseOthersIds(effects);
      return true;
    }
    // The clearing statement would replace the borrower's own row counts and warnings.
    boolean readsOwnDiagnostics =
        (effects & Effect.READS_DIAGNOSTICS) != 0 && (earlier & Change.RAN) != 0;
    if (readsOwnDiagnostics && (effects & Effect.READS_ID) != 0) {
      usage.readsIdsWithDiagnostics = true;
    }
    int risky =
        Effect.READS_ID
            | Effect.MAY_READ_ID
            | (usage.readsIds ? Effect.WRITE | Effect.GENERATES_ID : 0)
            | (usage.readsIdsWithDiagnostics ? Change.RAN : 0);
    if (hasOthersIds && (effects & risky) != 0 && !readsOwnDiagnostics) {
      commands.clearGeneratedIds();
      hasOthersIds = commands.hasSeveralSessions();
    }
    if (hasOthersDiagnostics
        && (effects & Effect.READS_DIAGNOSTICS) != 0
        && (earlier & Change.RAN) == 0) {
      commands.clearDiagnostics();
    }
    return !hasOthersSequenceValues || (effects & Effect.READS_SEQUENCE) == 0;
  }

  boolean hasOthersIds() {
    return hasOthersIds;
  }

  /** A new session would have no value to give either. */
  private void refuseOthersIds(int effects) throws SQLException {
    if (hasOthersIds && (effects & (Effect.READS_ID | Effect.GENERATES_ID)) == Effect.READS_ID) {
      throw new SQLException(
          "This borrower has generated no id or sequence value, and the session's last one is an"
              + " earlier borrower's. Read it on the connection that generated it, before close()",
          "55000");
    }
    // The borrower's own values now take their place.
    hasOthersIds &= (effects & Effect.GENERATES_ID) == 0;
  }

  /** Notes what the lease that has just ended leaves to the next. */
  void leaseEnded(long changes) {
    boolean generated = (changes & (Effect.GENERATES_ID | Change.EXPOSED)) != 0;
    hasOthersIds |= generated;
    hasOthersSequenceValues |= generated;
    hasOthersDiagnostics |= (changes & Change.RAN) != 0;
  }

  /** Whether the session remembers a sequence's value that a borrower is likely to ask for. */
  boolean needsReset() {
    return hasOthersSequenceValues && usage.readsSequences;
  }

  void sessionWasReset() {
    hasOthersIds &= commands.keepsGeneratedIds();
    hasOthersSequenceValues = false;
    hasOthersDiagnostics = false;
  }
}
