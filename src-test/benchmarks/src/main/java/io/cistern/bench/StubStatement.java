package io.cistern.bench;

import io.cistern.codegen.Forwarding;
import java.sql.PreparedStatement;
import java.sql.ResultSet;

@Forwarding
abstract class StubStatement implements PreparedStatement {
  private int parameter;
  private boolean closed;

  @Forwarding.To
  PreparedStatement unexpected() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setInt(int index, int value) {
    parameter = value;
  }

  @Override
  public ResultSet executeQuery() {
    return new ForwardingStubRows(parameter);
  }

  @Override
  public void clearBatch() {}

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
  }
}
