package io.cistern.jdbc.internal.session;

import java.sql.SQLException;

/** A step of work on a connection. */
@FunctionalInterface
public interface SqlAction {
  void run() throws SQLException;
}
