package io.cistern.jdbc.internal.driver;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Dialects;
import io.cistern.jdbc.internal.dialect.DriverOptions;
import io.cistern.jdbc.internal.dialect.DriverSocket;
import java.io.IOException;
import java.lang.System.Logger.Level;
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
    DriverOptions options,
    Origin origin,
    DriverSocket socket)
    implements AutoCloseable {
  /**
   * Takes a new connection over, and closes it if that fails.
   *
   * @param ofUrl the dialect that the URL names, which may be the unknown one
   */
  static Physical of(Connection connection, Dialect ofUrl, DriverOptions options, Origin origin)
      throws SQLException {
    try {
      return of(connection, null, ofUrl, options, origin);
    } catch (SQLException | RuntimeException e) {
      try (connection) {
        throw e;
      }
    }
  }

  static Physical of(XAConnection xa, Dialect ofUrl, DriverOptions options, Origin origin)
      throws SQLException {
    try {
      return of(xa.getConnection(), xa, ofUrl, options, origin);
    } catch (SQLException | RuntimeException e) {
      xa.close();
      throw e;
    }
  }

  private static Physical of(
      Connection connection,
      @Nullable XAConnection xa,
      Dialect ofUrl,
      DriverOptions options,
      Origin origin)
      throws SQLException {
    Dialect dialect = ofUrl.equals(Dialects.UNKNOWN) ? Dialects.of(connection) : ofUrl;
    return new Physical(
        connection,
        xa,
        xa == null ? null : dialect.resourceOver(xa.getXAResource()),
        dialect,
        options,
        origin,
        dialect.socketOf(connection, options));
  }

  /**
   * Closes the connection without a word to its server, which may be silent. A call under way on
   * another thread fails. This method throws nothing, since there is nothing more to try.
   */
  public void cut() {
    try (Physical closedLast = this) {
      closedLast.socket.close();
      connection.abort(Runnable::run);
    } catch (IOException | SQLException | RuntimeException | AbstractMethodError e) {
      LOG.log(Level.DEBUG, () -> "Cutting a connection off failed: " + e.getClass().getName());
    }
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
