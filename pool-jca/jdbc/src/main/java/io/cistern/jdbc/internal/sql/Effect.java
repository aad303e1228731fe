package io.cistern.jdbc.internal.sql;

/** What SQL may do to its session and its transaction, as bits. A plain query has none. */
public final class Effect {
  /** Leaves state that the database's reset removes. */
  public static final int SESSION = 1;

  /** Leaves state that outlasts even a reset, so the connection has to be replaced. */
  public static final int LASTING = 1 << 1;

  /** Runs stored code whose state can be removed without losing the prepared statements. */
  public static final int ROUTINE_STATE = 1 << 2;

  /** Creates a temporary table. */
  public static final int TEMPORARY = 1 << 3;

  /** Begins a transaction that the driver does not know of. */
  public static final int TRANSACTION = 1 << 4;

  /** Changes the current transaction only, and may make it read-only. */
  public static final int TRANSACTION_MODE = 1 << 5;

  /** Commits or rolls back, and so would store half of a JTA transaction. */
  public static final int END = 1 << 6;

  /** Ends the transaction with a commit. It comes with {@link #END}. */
  public static final int COMMIT = 1 << 7;

  /** Commits on a database whose DDL does so. */
  public static final int IMPLICIT_COMMIT = 1 << 8;

  /** Runs SQL that cannot be seen from here, and that may end the transaction. */
  public static final int MAY_END = 1 << 9;

  /** Changes a table, which may outdate the prepared statements of any connection. */
  public static final int SCHEMA = 1 << 10;

  /** Creates, changes or drops something, and so may change the database's stored code. */
  public static final int DEFINITION = 1 << 11;

  /** Writes. */
  public static final int WRITE = 1 << 12;

  /** May write though its update count is zero. It comes with {@link #WRITE}. */
  public static final int UNCOUNTED_WRITE = 1 << 13;

  /** Draws an id or a sequence's value, which the session then remembers. */
  public static final int GENERATES_ID = 1 << 14;

  /** Reads the id that the session generated last. */
  public static final int READS_ID = 1 << 15;

  /** Reads a sequence's value that only a reset makes the session forget. */
  public static final int READS_SEQUENCE = 1 << 16;

  /** Reads the row counts or the warnings of the session's last statement. */
  public static final int READS_DIAGNOSTICS = 1 << 17;

  /** Nothing is known yet of whether it, or what follows it, reads a generated id. */
  public static final int MAY_READ_ID = 1 << 18;

  /** Calls a procedure. */
  public static final int PROCEDURE = 1 << 19;

  /** Calls something that is neither a well-known function nor a routine that the pool has read. */
  public static final int UNKNOWN_CALL = 1 << 20;

  /** Has a write of its own before a statement with {@link #IMPLICIT_COMMIT}. */
  public static final int WRITE_BEFORE_DDL = 1 << 21;

  /** Sets a savepoint. */
  public static final int SAVEPOINT = 1 << 22;

  /** Rolls back to a savepoint. */
  public static final int ROLLBACK_TO_SAVEPOINT = 1 << 23;

  /** Takes a lock that lasts until the end of the transaction, and that others may wait for. */
  public static final int LOCKS = 1 << 24;

  /** Counts rows for the next statement to read. */
  public static final int COUNTS_ROWS = 1 << 25;

  /** What must be assumed of work whose SQL cannot be seen, apart from its session state. */
  public static final int UNSEEN_WORK =
      WRITE | UNCOUNTED_WRITE | GENERATES_ID | MAY_READ_ID | MAY_END;

  private Effect() {}

  /** Returns the effects of two statements that are sent together. */
  public static int ofSequence(int first, int second) {
    boolean writesRows = (first & (WRITE | IMPLICIT_COMMIT)) == WRITE;
    return first | second | (writesRows && (second & IMPLICIT_COMMIT) != 0 ? WRITE_BEFORE_DDL : 0);
  }
}
