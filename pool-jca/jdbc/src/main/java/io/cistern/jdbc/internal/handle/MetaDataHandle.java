package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The database's metadata. It leads back to the borrower's handle, never to the raw connection. */
@Forwarding
public abstract class MetaDataHandle extends DependentHandle<DatabaseMetaData>
    implements DatabaseMetaData {
  /** The methods whose answers do not depend on the session or on its transaction. */
  public static final String CONSTANT =
      "(supports|stores|nulls|getDriver|getDatabase|getJDBC).*|getURL|getIdentifierQuoteString";

  MetaDataHandle(ConnectionHandle connection, DatabaseMetaData raw) {
    super(connection, raw);
  }

  @Override
  public final Connection getConnection() throws SQLException {
    checked();
    return connection;
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return connection.expose(this, checked(), type);
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    return LeasedHandle.wraps(this, checked(), type);
  }

  /**
   * JDBC lets the getters of the driver's version throw nothing, and their values are constants.
   */
  @Forwarding.To("getDriver(Major|Minor)Version")
  final DatabaseMetaData constant() {
    return raw;
  }

  /** These tell of the driver and the product, and no driver runs a query for them. */
  @Forwarding.To(value = CONSTANT, enter = "enter")
  final DatabaseMetaData describing() throws SQLException {
    connection.open();
    return raw;
  }

  @Forwarding.To(enter = "enter")
  final DatabaseMetaData open() throws SQLException {
    connection.working();
    return raw;
  }

  @Forwarding.Result
  final @Nullable ResultSet wrap(@Nullable ResultSet rows) {
    return rows == null ? null : ResultSetHandle.ofConnection(connection, null, rows);
  }
}
