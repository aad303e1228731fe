package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.Clob;
import java.sql.SQLException;

/** A character large object. */
@Forwarding
public abstract class ClobHandle extends LargeObjectHandle<Clob> implements Clob {
  ClobHandle(ConnectionHandle connection, Clob raw) {
    super(connection, raw);
  }

  @Override
  public final void free() throws SQLException {
    if (connection.isOpen()) {
      connection.perform(raw::free);
    }
  }

  @Forwarding.To(value = "set.*|truncate", enter = "enter")
  final Clob writing() throws SQLException {
    connection.beforeUnseenWrite();
    return raw;
  }

  @Forwarding.To(enter = "enter")
  final Clob open() throws SQLException {
    return working();
  }
}
