package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.Slot;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.session.Session;
import java.sql.SQLException;

/** Borrows from the engine for logical handles. */
public interface Lender {
  /** Borrows for a handle that is already open, ahead of new borrowers. */
  Slot<Session> borrowAgain(JdbcKey key) throws SQLException;
}
