package io.cistern.jdbc.internal.driver;

import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Dialects;
import io.cistern.jdbc.internal.dialect.DriverOptions;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * A physical connection. One from an XADataSource keeps a single logical connection for its whole
 * life, because some drivers roll a branch back when another is taken.
 *
 * @param options what the driver was given
 */
public record Physical(
    Connection connection,
    @Nullable XAConnection xaConnection,
    @Nullable XAResource xa,
    Dialect dialect,
    DriverOptions options)
    implements AutoCloseable {
  /**
   * Takes a new connection over, and closes it if that fails.
   *
   * @param ofUrl the dialect that the URL names, which may be the unknown one
   */
  static Physical of(Connection connection, Dialect ofUrl, DriverOptions options)
      throws SQLException {
    try {
      return new Physical(connection, null, null, dialect(ofUrl, connection), options);
    } catch (SQLException | RuntimeException e) {
      try (connection) {
        throw e;
      }
    }
  }

  static Physical of(XAConnection xa, Dialect ofUrl, DriverOptions options) throws SQLException {
    try {
      Connection connection = xa.getConnection();
      return new Physical(connection, xa, xa.getXAResource(), dialect(ofUrl, connection), options);
    } catch (SQLException | RuntimeException e) {
      xa.close();
      throw e;
    }
  }

  private static Dialect dialect(Dialect ofUrl, Connection connection) throws SQLException {
    return ofUrl.equals(Dialects.UNKNOWN) ? Dialects.of(connection) : ofUrl;
  }

  @Override
  public void close() throws SQLException {
    if (xaConnection != null) {
      xaConnection.close();
    } else {
      connection.close();
    }
  }
}
