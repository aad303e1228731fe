package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.NClob;
import java.sql.SQLException;
import java.sql.SQLXML;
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

  @Forwarding.Result
  final @Nullable NClob wrap(@Nullable NClob value) throws SQLException {
    return wrapValue(value, NClob.class);
  }

  @Forwarding.Result
  final @Nullable SQLXML wrap(@Nullable SQLXML value) throws SQLException {
    return wrapValue(value, SQLXML.class);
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
