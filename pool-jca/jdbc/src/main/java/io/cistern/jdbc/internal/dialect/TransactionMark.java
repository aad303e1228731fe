package io.cistern.jdbc.internal.dialect;

import java.sql.SQLException;

/** Tells whether SQL that the pool cannot see has ended the transaction since the mark was set. */
public interface TransactionMark {
  /** How the transaction ended. */
  enum Ending {
    NONE,
    COMMITTED,
    ROLLED_BACK,
    /** Both have happened, or nothing tells which. */
    UNKNOWN
  }

  /**
   * Asks the server, and removes the mark.
   *
   * @param failed whether the statement that followed the mark has failed
   */
  Ending check(boolean failed) throws SQLException;
}
