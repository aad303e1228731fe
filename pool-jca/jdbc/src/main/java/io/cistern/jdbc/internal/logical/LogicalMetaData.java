package io.cistern.jdbc.internal.logical;

import io.cistern.codegen.Forwarding;
import io.cistern.jdbc.internal.handle.MetaDataHandle;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

/** The database's metadata, on whichever connection its {@link LogicalConnection} has. */
@Forwarding
public abstract class LogicalMetaData implements DatabaseMetaData {
  private final LogicalConnection connection;
  private final DatabaseMetaData first;

  LogicalMetaData(LogicalConnection connection, DatabaseMetaData first) {
    this.connection = connection;
    this.first = first;
  }

  final void enter() throws SQLException {
    connection.enter();
  }

  final void exit() {
    connection.exit();
  }

  @Override
  public final Connection getConnection() throws SQLException {
    connection.requireOpen();
    return connection;
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return connection.call(() -> type.isInstance(this) ? type.cast(this) : querying().unwrap(type));
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    return connection.call(() -> type.isInstance(this) || describing().isWrapperFor(type));
  }

  @Forwarding.To("getDriver(Major|Minor)Version")
  final DatabaseMetaData constant() {
    return first;
  }

  @Forwarding.To(value = MetaDataHandle.CONSTANT, enter = "enter")
  final DatabaseMetaData describing() throws SQLException {
    return connection.bind().handle.getMetaData();
  }

  @Forwarding.To(enter = "enter")
  final DatabaseMetaData querying() throws SQLException {
    connection.hasMetaDataResults = true;
    return connection.bindForWork().handle.getMetaData();
  }
}
