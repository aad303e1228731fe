package io.cistern.bench;

import io.cistern.codegen.Forwarding;
import java.sql.ResultSet;

@Forwarding
abstract class StubRows implements ResultSet {
  private final int value;
  private boolean read;
  private boolean closed;

  StubRows(int value) {
    this.value = value;
  }

  @Forwarding.To
  ResultSet unexpected() {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean next() {
    boolean first = !read;
    read = true;
    return first;
  }

  @Override
  public int getInt(int column) {
    return value;
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
  }
}
