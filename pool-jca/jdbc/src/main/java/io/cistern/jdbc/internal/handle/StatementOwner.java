package io.cistern.jdbc.internal.handle;

import java.sql.SQLException;
import java.sql.Statement;

/** A statement that the application holds, and that stands for one of a lease's. */
public interface StatementOwner extends Statement {
  /** Is called before a result set changes a row, and throws to refuse that. */
  void beforeRowChange() throws SQLException;

  /** Is called after the application has closed a result set. */
  void resultClosed();
}
