package io.cistern.jdbc.internal.logical;

import io.cistern.codegen.Forwarding;
import java.sql.CallableStatement;
import java.sql.SQLException;

/** A call of a {@link LogicalConnection}. */
@Forwarding
public abstract class LogicalCallable extends LogicalPrepared implements CallableStatement {
  LogicalCallable(LogicalConnection connection, CallableStatement made, Factory factory) {
    super(connection, made, factory);
  }

  @Forwarding.To(
      value = "set.*|registerOutParameter",
      enter = "enter",
      remember = "rememberParameter")
  final CallableStatement bindingByName() throws SQLException {
    return (CallableStatement) current();
  }

  @Forwarding.To(enter = "enter")
  final CallableStatement reading() throws SQLException {
    return (CallableStatement) anywhere();
  }
}
