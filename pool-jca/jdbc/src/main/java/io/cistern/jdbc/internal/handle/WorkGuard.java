package io.cistern.jdbc.internal.handle;

import java.sql.SQLException;

/** Decides whether a handle may do database work on this thread now. */
@FunctionalInterface
public interface WorkGuard {
  /**
   * Throws to refuse work. A handle calls this before each statement is made or run, and before
   * each change.
   */
  void check() throws SQLException;
}
