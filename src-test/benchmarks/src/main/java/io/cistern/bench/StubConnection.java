package io.cistern.bench;

import io.cistern.codegen.Forwarding;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.concurrent.Executor;

@Forwarding
abstract class StubConnection implements Connection {
  @Forwarding.To
  Connection unexpected() {
    throw new UnsupportedOperationException();
  }

  @Override
  public PreparedStatement prepareStatement(String sql) {
    return new ForwardingStubStatement();
  }

  @Override
  public Statement createStatement() {
    return new ForwardingStubStatement();
  }

  @Override
  public DatabaseMetaData getMetaData() {
    return null;
  }

  @Override
  public boolean getAutoCommit() {
    return true;
  }

  @Override
  public void setAutoCommit(boolean autoCommit) {}

  @Override
  public boolean isReadOnly() {
    return false;
  }

  @Override
  public void setReadOnly(boolean readOnly) {}

  @Override
  public int getTransactionIsolation() {
    return TRANSACTION_READ_COMMITTED;
  }

  @Override
  public void setTransactionIsolation(int level) {}

  @Override
  public int getNetworkTimeout() {
    return 0;
  }

  @Override
  public void setNetworkTimeout(Executor executor, int millis) {}

  @Override
  public int getHoldability() {
    return ResultSet.HOLD_CURSORS_OVER_COMMIT;
  }

  @Override
  public boolean isValid(int seconds) {
    return true;
  }

  @Override
  public boolean isClosed() {
    return false;
  }

  @Override
  public SQLWarning getWarnings() {
    return null;
  }

  @Override
  public void clearWarnings() {}

  @Override
  public void beginRequest() {}

  @Override
  public void endRequest() {}

  @Override
  public void abort(Executor executor) {}

  @Override
  public void close() {}
}
