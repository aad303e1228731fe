package io.cistern.jdbc.internal.logical;

import java.sql.SQLException;

/** A call of the application's that can be made again on another object. */
interface Replay<T> {
  void on(T target) throws SQLException;
}
