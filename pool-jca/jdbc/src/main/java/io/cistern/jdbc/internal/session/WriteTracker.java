package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.sql.Effect;
import org.jspecify.annotations.Nullable;

/**
 * Follows what a session may have stored. It tells the router of reads about each commit before the
 * borrower hears of it, and knows what the loss of the connection means for the work under way.
 * When in doubt it assumes that something was stored. Only the holder of the session uses it.
 */
public final class WriteTracker {
  private static final int MAY_COMMIT =
      Effect.COMMIT | Effect.IMPLICIT_COMMIT | Effect.MAY_END | Effect.PROCEDURE;

  private static final int MAY_WRITE =
      MAY_COMMIT | Effect.WRITE | Effect.DEFINITION | Effect.SCHEMA | Effect.UNKNOWN_CALL;

  private final Session session;

  /** Whether there may be a write whose commit the router has yet to hear of. */
  private boolean unannounced;

  /** Whether the last statement in autocommit mode, or else the last transaction, may be stored. */
  private boolean mayBeStored;

  /** Whether the router has been told that this session may commit out of the pool's sight. */
  private boolean writesUnseen;

  WriteTracker(Session session) {
    this.session = session;
  }

  void transactionBegins() {
    mayBeStored = false;
  }

  void beforeStatement(int effects) {
    boolean begun = session.control.hasBegun();
    boolean writes = (effects & MAY_WRITE) != 0;
    mayBeStored = begun ? mayBeStored || (effects & MAY_COMMIT) != 0 : writes;
    unannounced |= writes && !(begun && session.modes.isReadOnly());
  }

  /** Is called before a write whose end the pool does not see, such as a result set's. */
  public void beforeUnseenWrite() {
    if (session.control.hasBegun()) {
      return; // The commit announces the write.
    }
    beginUnseenWrites();
  }

  /** Is called when the borrower has got a driver's object, or has changed the read-only mode. */
  public void accessChanged() {
    if (isExposed() && !session.modes.isReadOnly()) {
      beginUnseenWrites();
    }
  }

  /** Is called when a statement has ended, well or badly. */
  void afterStatement() {
    endUnseenWritesUnlessExposed();
    if (mayBeStored || isExposed()) {
      // SQL may have begun a transaction that the driver does not know of, and may end it later.
      announce(session.control.hasBegun() || (session.changes & Effect.TRANSACTION) != 0);
    }
  }

  void beforeCommit() {
    mayBeStored = true;
  }

  /** Notes that the holder may commit writes which this session has not made. */
  public void finishesOthersWork() {
    unannounced = true;
  }

  /** Is called when a transaction or a lease has ended, whatever the outcome. */
  public void afterEnd() {
    endUnseenWritesUnlessExposed();
    announce(false);
  }

  void leaseEnded() {
    endUnseenWrites();
    mayBeStored = false;
  }

  boolean mayHaveStored() {
    return mayBeStored || isExposed();
  }

  private void announce(boolean mayCommitMore) {
    WriteListener listener = listener();
    if (listener != null && (unannounced || (isExposed() && !session.modes.isReadOnly()))) {
      listener.committed(session);
    }
    unannounced &= mayCommitMore;
  }

  private void beginUnseenWrites() {
    WriteListener listener = listener();
    if (listener != null) {
      writesUnseen = true;
      listener.unseenWritesBegin(session);
    }
  }

  private void endUnseenWritesUnlessExposed() {
    if (writesUnseen && !isExposed()) {
      endUnseenWrites();
    }
  }

  private void endUnseenWrites() {
    WriteListener listener = writesUnseen ? listener() : null;
    if (listener != null) {
      writesUnseen = false;
      listener.unseenWritesEnd(session);
    }
  }

  private @Nullable WriteListener listener() {
    return session.physical.origin().key.replica() == null ? session.rules.writeListener : null;
  }

  private boolean isExposed() {
    return (session.changes & Change.EXPOSED) != 0;
  }
}
