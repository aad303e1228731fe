package io.cistern.jdbc.internal.driver;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * A physical connection. One from an XADataSource keeps a single logical connection for its whole
 * life, because some drivers roll a branch back when another is taken.
 *
 * @param hasLoginTimeout whether the pool gave it a network timeout only to bound its login
 */
public record Physical(
    Connection connection,
    @Nullable XAConnection xaConnection,
    @Nullable XAResource xa,
    boolean hasLoginTimeout)
    implements AutoCloseable {
  @Override
  public void close() throws SQLException {
    if (xaConnection != null) {
      xaConnection.close();
    } else {
      connection.close();
    }
  }
}
