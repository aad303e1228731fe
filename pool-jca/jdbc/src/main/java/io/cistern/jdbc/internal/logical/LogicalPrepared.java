package io.cistern.jdbc.internal.logical;

import io.cistern.codegen.Forwarding;
import io.cistern.jdbc.internal.handle.Handles;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/** A prepared statement of a {@link LogicalConnection}. */
@Forwarding
public abstract class LogicalPrepared extends LogicalStatement implements PreparedStatement {
  private final boolean returnsKeys;

  LogicalPrepared(LogicalConnection connection, PreparedStatement made, Factory factory) {
    super(connection, made, factory);
    returnsKeys = made instanceof CallableStatement || Handles.mayReturnKeys(made);
  }

  @Override
  final boolean returnsKeys() {
    return returnsKeys;
  }

  @Forwarding.To(value = "execute", enter = "enter")
  final PreparedStatement executing() throws SQLException {
    return runningPrepared(true);
  }

  @Forwarding.To(value = "executeQuery|execute(Large)?Update", enter = "enter")
  final PreparedStatement updating() throws SQLException {
    return runningPrepared(returnsKeys);
  }

  private PreparedStatement runningPrepared(boolean leavesMoreResults) throws SQLException {
    Statement statement = running(leavesMoreResults);
    log.requireParameters();
    return (PreparedStatement) statement;
  }

  @Forwarding.To(value = "addBatch", enter = "enter", remember = "rememberBatch")
  final PreparedStatement batchingParameters() throws SQLException {
    Statement statement = anywhere();
    log.requireParameters();
    return (PreparedStatement) statement;
  }

  @Forwarding.To(value = "clearParameters", enter = "enter")
  final PreparedStatement clearingParameters() throws SQLException {
    log.clearParameters();
    return (PreparedStatement) anywhere();
  }

  /** A driver may write a large object at once. */
  @Forwarding.To(value = "setN?[BC]lob", enter = "enter", remember = "rememberParameter")
  final PreparedStatement bindingLargeObject() throws SQLException {
    return (PreparedStatement) working();
  }

  /** These values may not be able to move, so they go where the statement is going to run. */
  @Forwarding.To(
      value = "set(Object|.*Stream|Array|SQLXML|Ref|RowId|URL)",
      enter = "enter",
      remember = "rememberParameter")
  final PreparedStatement bindingObject() throws SQLException {
    return (PreparedStatement) current();
  }

  @Forwarding.To(value = "set.*", enter = "enter", remember = "rememberParameter")
  final PreparedStatement binding() throws SQLException {
    return (PreparedStatement) anywhere();
  }

  @Forwarding.To(value = "getMetaData|getParameterMetaData", enter = "enter")
  final PreparedStatement describing() throws SQLException {

    return (PreparedStatement) keepingResults();
  }
}
