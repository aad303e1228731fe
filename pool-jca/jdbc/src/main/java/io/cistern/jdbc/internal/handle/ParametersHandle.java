package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.ParameterMetaData;
import java.sql.SQLException;

/** A statement's parameter metadata, which some drivers look up over the connection. */
@Forwarding
public abstract class ParametersHandle extends DescriptionHandle<ParameterMetaData>
    implements ParameterMetaData {
  ParametersHandle(ConnectionHandle connection, StatementHandle statement, ParameterMetaData raw) {
    super(connection, statement, raw);
  }

  @Forwarding.To(enter = "enterLookUp")
  final ParameterMetaData open() throws SQLException {
    connection.open();
    return raw;
  }
}
