package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.lang.invoke.VarHandle;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * A borrower's result set. A result set without a statement is listed with its connection instead.
 */
@Forwarding
public abstract class ResultSetHandle extends ValueSource implements ResultSet {
  private final @Nullable StatementHandle statement;
  private final ResultSet raw;

  private @Nullable ResultSetMetaData columns;
  private boolean closed;

  ResultSetHandle(ConnectionHandle connection, @Nullable StatementHandle statement, ResultSet raw) {
    super(connection);
    this.statement = statement;
    this.raw = raw;
  }

  /** Wraps a result set that no statement of the borrower's will close. */
  static ResultSet ofConnection(
      ConnectionHandle connection, @Nullable StatementHandle statement, ResultSet raw) {
    ResultSetHandle handle = new ForwardingResultSetHandle(connection, statement, raw);
    connection.add(handle);
    return handle;
  }

  @Override
  public final void close() throws SQLException {
    if (!connection.tryEnterReading()) {
      return;
    }
    try {
      if (!isOpen()) {
        return;
      }
      if (listed) {
        connection.remove(this);
      }
      raw.close();
      // A thread that sees the flag may take the connection, so the driver must be done by then.
      VarHandle.releaseFence();
      closed = true;
    } catch (SQLException e) {
      throw failed(e);
    } catch (VirtualMachineError e) {
      connection.slot.failedLease = connection.lease;
      connection.closed = true;
      throw e;
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    } finally {
      connection.exitReading();
    }
    if (statement != null) {
      statement.resultClosed();
    }
  }

  @Override
  public final void release() throws SQLException {
    raw.close();
  }

  @Override
  public final boolean isClosed() throws SQLException {
    return !isOpen() || raw.isClosed();
  }

  @Override
  public final @Nullable Statement getStatement() throws SQLException {
    open();
    return statement != null && statement.owner != null ? statement.owner : statement;
  }

  @Override
  public final <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
    try {
      return wrapValue(open().getObject(column, type), type);
    } catch (SQLException e) {
      throw failed(e);
    }
  }

  @Override
  public final <T> @Nullable T getObject(String column, Class<T> type) throws SQLException {
    return getObject(findColumn(column), type);
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    connection.requireOpen();
    return connection.expose(this, raw, type);
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    connection.requireOpen();
    return LeasedHandle.wraps(this, raw, type);
  }

  @Forwarding.To(value = "insertRow|updateRow|deleteRow", enter = "enter")
  final ResultSet writing() throws SQLException {
    ResultSet rows = open();
    if (statement != null && statement.owner != null) {
      statement.owner.beforeRowChange();
    }
    connection.beforeUnseenWrite();
    return rows;
  }

  @Forwarding.To(value = "refreshRow", enter = "enter")
  final ResultSet working() throws SQLException {
    connection.working();
    return open();
  }

  /** Reading on through a long result is use, not abandonment. */
  @Forwarding.To(
      value = "next|previous|first|last|absolute|relative|isLast",
      enter = "connection.enterReading",
      exit = "connection.exitReading")
  final ResultSet advancing() throws SQLException {
    ResultSet rows = open();
    connection.slot.touch();
    return rows;
  }

  @Forwarding.To
  final ResultSet open() throws SQLException {
    if (statement != null) {
      statement.requireOpen();
    } else {
      connection.requireOpen();
    }
    return raw;
  }

  @Forwarding.Result
  final ResultSetMetaData wrap(ResultSetMetaData ofDriver) {
    if (columns == null) {
      columns = ColumnsHandle.of(connection, statement, ofDriver);
    }
    return columns;
  }

  /** Metadata can be read after its result set has been closed. */
  @Override
  final boolean holdsResult() {
    return !closed || columns != null;
  }

  @Forwarding.Failure
  final SQLException failed(SQLException failure) {
    return connection.failed(failure);
  }

  @Override
  final @Nullable StatementHandle statement() {
    return statement;
  }

  final boolean isFor(ResultSet rows) {
    return raw == rows;
  }

  private boolean isOpen() {
    return statement != null ? statement.isOpen() : connection.isOpen();
  }
}
