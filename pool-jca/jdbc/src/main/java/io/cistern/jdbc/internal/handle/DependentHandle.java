package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.SQLException;

/** Something of the driver's that may use the connection, and so works only during the lease. */
public abstract class DependentHandle<R> {
  final ConnectionHandle connection;
  final R raw;

  DependentHandle(ConnectionHandle connection, R raw) {
    this.connection = connection;
    this.raw = raw;
  }

  final R checked() throws SQLException {
    connection.requireOpen();
    return raw;
  }

  final void enter() throws SQLException {
    connection.enter();
  }

  final void exit() {
    connection.exit();
  }

  @Forwarding.Crash(onVirtualMachineError = {LeasedHandle.MARK_LEASE, LeasedHandle.MARK_CLOSED})
  final void crashed() {
    connection.crashed();
  }

  @Forwarding.Failure
  final SQLException failed(SQLException failure) {
    return connection.failed(failure);
  }
}
