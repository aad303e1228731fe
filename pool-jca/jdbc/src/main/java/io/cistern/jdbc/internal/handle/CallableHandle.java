package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.CallableStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A borrower's call. Its out parameters cannot be unregistered, so it is never cached. */
@Forwarding
public abstract class CallableHandle extends PreparedHandle implements CallableStatement {
  private final CallableStatement callable;

  CallableHandle(ConnectionHandle connection, CallableStatement callable, String sql, int effects) {
    super(connection, callable, sql, effects, null);
    this.callable = callable;
  }

  @Override
  public final <T> @Nullable T getObject(int index, Class<T> type) throws SQLException {
    try {
      return wrapValue(openCallable().getObject(index, type), type);
    } catch (SQLException e) {
      throw failed(e);
    }
  }

  @Override
  public final <T> @Nullable T getObject(String name, Class<T> type) throws SQLException {
    try {
      return wrapValue(openCallable().getObject(name, type), type);
    } catch (SQLException e) {
      throw failed(e);
    }
  }

  @Forwarding.To
  final CallableStatement openCallable() throws SQLException {
    requireOpen();
    return callable;
  }
}
