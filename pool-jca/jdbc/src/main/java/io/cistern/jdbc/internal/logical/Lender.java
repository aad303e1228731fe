package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.Slot;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.session.Session;
import java.sql.SQLException;

/** Borrows from the engine for logical handles. */
public interface Lender {
  /** The longest wait of a call that only {@code maxWaitMillis} limits. */
  long NO_OWN_LIMIT = Long.MAX_VALUE;

  /**
   * Borrows for a handle that is already open, ahead of new borrowers.
   *
   * @param longestWait the call's own limit, in nanoseconds
   */
  Slot<Session> borrowAgain(JdbcKey key, long longestWait) throws SQLException;
}
