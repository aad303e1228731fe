package io.cistern.jdbc.internal.handle;

import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Wraps the values that would lead to the raw connection: cursors always, and arrays and large
 * objects where they work through it. Elsewhere those stay the driver's, which callers cast.
 */
final class Locators {
  private Locators() {}

  /** Returns the value, or a handle for it if the type that the caller expects allows one. */
  static <T> @Nullable T wrap(
      ConnectionHandle connection,
      @Nullable StatementHandle statement,
      @Nullable T value,
      Class<T> expected)
      throws SQLException {
    // Checks against classes are far cheaper than those against interfaces, and catch most values.
    if (value == null || value instanceof String || value instanceof Number) {
      return value;
    }
    Object handle = value;
    if (value instanceof ResultSet rows) {
      handle = ResultSetHandle.ofConnection(connection, statement, rows);
    } else if (connection.session.dialect.locatorsUseConnection()) {
      if (value instanceof Array array) {
        handle = ArrayHandle.of(connection, array);
      } else if (value instanceof Blob blob) {
        handle = new ForwardingBlobHandle(connection, blob);
      } else if (value instanceof Clob clob) {
        handle = new ForwardingClobHandle(connection, clob);
      }
    }
    return handle != value && expected.isInstance(handle) ? expected.cast(handle) : value;
  }
}
