package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;

/**
 * An array. Its elements stay readable after the lease, since they are in memory and row mappers
 * pass arrays on; only its result sets, which lead to the connection, do not.
 */
@Forwarding
public abstract class ArrayHandle extends DependentHandle<Array> implements Array {
  ArrayHandle(ConnectionHandle connection, Array raw) {
    super(connection, raw);
  }

  static Array of(ConnectionHandle connection, Array raw) throws SQLException {
    // The driver looks a type up once, and must do so while this borrower still holds the
    // connection.
    boolean maybeUsers =
        switch (raw.getBaseType()) {
          case Types.VARCHAR, Types.OTHER, Types.STRUCT, Types.DISTINCT -> true;
          default -> false;
        };
    if (maybeUsers && connection.session.arrayTypes.add(raw.getBaseTypeName())) {
      raw.getArray();
    }
    return new ForwardingArrayHandle(connection, raw);
  }

  /** Another pool's driver binds the array by this text. */
  @Override
  public final String toString() {
    return raw.toString();
  }

  @Forwarding.To(value = "getResultSet", enter = "enter")
  final Array open() throws SQLException {
    return checked();
  }

  @Forwarding.To
  final Array inMemory() {
    return raw;
  }

  @Forwarding.Result
  final ResultSet wrap(ResultSet rows) {
    return ResultSetHandle.ofConnection(connection, null, rows);
  }
}
