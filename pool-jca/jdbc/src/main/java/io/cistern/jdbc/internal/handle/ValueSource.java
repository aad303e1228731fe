package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A statement or a result set, whose values may lead to the raw connection. */
public abstract class ValueSource extends Resource {
  final ConnectionHandle connection;

  ValueSource(ConnectionHandle connection) {
    this.connection = connection;
  }

  /** The statement that a cursor among the values belongs to. */
  abstract @Nullable StatementHandle statement();

  final <T> @Nullable T wrapValue(@Nullable T value, Class<T> expected) throws SQLException {
    return Locators.wrap(connection, statement(), value, expected);
  }

  @Forwarding.Result
  final @Nullable Object wrap(@Nullable Object value) throws SQLException {
    return wrapValue(value, Object.class);
  }

  @Forwarding.Result
  final @Nullable Array wrap(@Nullable Array value) throws SQLException {
    return wrapValue(value, Array.class);
  }

  @Forwarding.Result
  final @Nullable Blob wrap(@Nullable Blob value) throws SQLException {
    return wrapValue(value, Blob.class);
  }

  @Forwarding.Result
  final @Nullable Clob wrap(@Nullable Clob value) throws SQLException {
    return wrapValue(value, Clob.class);
  }

  /**
   * A driver binds an array of its own as it is, and any other by its text, which has no bounds.
   */
  @Forwarding.Argument
  static @Nullable Array unwrapArray(@Nullable Array value) {
    return value instanceof ArrayHandle handle ? handle.raw : value;
  }

  @Forwarding.Argument
  static @Nullable Object unwrapValue(@Nullable Object value) {
    return value instanceof ArrayHandle handle ? handle.raw : value;
  }

  final void enter() throws SQLException {
    connection.enterStatement();
  }

  final void exit() {
    connection.exit();
  }

  @Forwarding.Crash(onVirtualMachineError = {LeasedHandle.MARK_LEASE, LeasedHandle.MARK_CLOSED})
  final void crashed() {
    connection.crashed();
  }
}
