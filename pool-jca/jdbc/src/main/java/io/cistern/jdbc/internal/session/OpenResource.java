package io.cistern.jdbc.internal.session;

import java.sql.SQLException;

/** Something of the driver's that a borrower has not closed. */
public interface OpenResource {
  /** Closes the driver's object. Called once, by whoever took this off its owner's list. */
  void release() throws SQLException;
}
