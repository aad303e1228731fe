package io.cistern.jdbc.internal.handle;

import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.KeptValues;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Ref;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Struct;
import java.util.Date;
import org.jspecify.annotations.Nullable;

/**
 * Wraps the values that would lead to the raw connection: cursors always, and large objects where
 * they work through it. Elsewhere those stay the driver's, which callers cast, and so do arrays.
 */
final class Locators {
  /** The module of strings, numbers and java.time, none of whose classes can be a JDBC type. */
  private static final Module JAVA_BASE = Object.class.getModule();

  private Locators() {}

  /** Returns the value, or a handle for it if the type that the caller expects allows one. */
  @SuppressWarnings("ReferenceEquality")
  static <T> @Nullable T wrap(
      ConnectionHandle connection,
      @Nullable StatementHandle statement,
      @Nullable T value,
      Class<T> expected)
      throws SQLException {
    // Checks against classes are far cheaper than those against interfaces, and catch most values.
    if (value == null || value.getClass().getModule() == JAVA_BASE || value instanceof Date) {
      return value;
    }
    Object handle = value;
    if (value instanceof ResultSet rows) {
      handle = ResultSetHandle.ofConnection(connection, statement, rows);
    } else if (value instanceof Array array) {
      connection.givenValues |= KeptValues.ARRAY;
      if (!connection.session.commands.confine(array, rows -> resultOf(connection, rows))) {
        connection.session.note(Change.LOCATOR);
      }
    } else if (value instanceof Blob
        || value instanceof Clob
        || value instanceof SQLXML
        || value instanceof Ref
        || value instanceof Struct) {
      connection.session.note(Change.LOCATOR);
      if (connection.session.dialect.locatorsUseConnection()) {
        handle =
            value instanceof Blob blob
                ? new ForwardingBlobHandle(connection, blob)
                : value instanceof Clob clob ? new ForwardingClobHandle(connection, clob) : value;
      }
    }
    return handle != value && expected.isInstance(handle) ? expected.cast(handle) : value;
  }

  private static ResultSet resultOf(ConnectionHandle connection, ResultSet raw)
      throws SQLException {
    connection.requireNotLentOn(KeptValues.ARRAY);
    connection.requireOpen();
    connection.session.rules.keptValues.note(KeptValues.ARRAY);
    return ResultSetHandle.ofConnection(connection, null, raw);
  }
}
