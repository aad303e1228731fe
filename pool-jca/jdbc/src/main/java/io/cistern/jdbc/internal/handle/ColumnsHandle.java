package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;

/** A result's metadata, which some drivers look up over the connection when they are asked. */
@Forwarding
public abstract class ColumnsHandle extends DependentHandle<ResultSetMetaData>
    implements ResultSetMetaData {
  ColumnsHandle(ConnectionHandle connection, ResultSetMetaData raw) {
    super(connection, raw);
  }

  /** Every driver has these at hand, and row mappers call them for each row. */
  @Forwarding.To("getColumn(Count|Label|Name)")
  final ResultSetMetaData atHand() throws SQLException {
    return checked();
  }

  @Forwarding.To(enter = "enter")
  final ResultSetMetaData open() throws SQLException {
    return checked();
  }
}
