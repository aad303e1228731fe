package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;

/** A result's metadata, which some drivers look up over the connection when they are asked. */
@Forwarding
abstract class ColumnsHandle extends DependentHandle<ResultSetMetaData>
    implements ResultSetMetaData {
  ColumnsHandle(ConnectionHandle connection, ResultSetMetaData raw) {
    super(connection, raw);
  }

  @Forwarding.To
  final ResultSetMetaData open() throws SQLException {
    return checked();
  }
}
