package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.Blob;
import java.sql.SQLException;

/** A binary large object. */
@Forwarding
public abstract class BlobHandle extends LargeObjectHandle<Blob> implements Blob {
  BlobHandle(ConnectionHandle connection, Blob raw) {
    super(connection, raw);
  }

  @Override
  public final void free() throws SQLException {
    if (connection.isOpen()) {
      connection.perform(raw::free);
    }
  }

  @Forwarding.To(value = "set.*|truncate", enter = "enter")
  final Blob writing() throws SQLException {
    connection.beforeUnseenWrite();
    return raw;
  }

  @Forwarding.To(enter = "enter")
  final Blob open() throws SQLException {
    return working();
  }
}
