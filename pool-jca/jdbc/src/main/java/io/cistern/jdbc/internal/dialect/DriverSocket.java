package io.cistern.jdbc.internal.dialect;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What a driver reveals of a connection's socket. It is read when the connection is new, since a
 * driver's getters may wait for a statement under way. Any thread may use an instance.
 */
public class DriverSocket {
  public static final DriverSocket UNKNOWN = new DriverSocket();

  DriverSocket() {}

  /** Returns the server's host and port as a URL has them, or null if they are not known. */
  public @Nullable String address() {
    return null;
  }

  /** Closes the socket if the driver's own {@code abort} would wait for a silent server. */
  public void close() throws IOException {}

  /** Whether the server answers a greeting that comes before any login. False if there is none. */
  public boolean answersGreeting(int timeoutMillis) {
    return false;
  }

  /** MariaDB's driver aborts by logging in again, and then reading from the blocked socket. */
  static DriverSocket ofMariaDb(Connection fresh) throws SQLException {
    DriverObject driver = DriverObject.unwrap(fresh, "org.mariadb.jdbc.Connection");
    if (driver == null
        || !driver.has("getClient")
        || !(driver.part("getClient").field("socket") instanceof Socket socket)) {
      return UNKNOWN;
    }
    return new DriverSocket() {
      @Override
      public void close() throws IOException {
        socket.close();
      }
    };
  }

  static DriverSocket ofPostgres(Connection fresh, DriverOptions options) throws SQLException {
    DriverObject driver = DriverObject.unwrap(fresh, "org.postgresql.core.BaseConnection");
    if (driver == null || options.mentions("socketFactory")) {
      return UNKNOWN;
    }
    DriverObject server = driver.part("getQueryExecutor").part("getHostSpec");
    return new Postgres((String) server.get("getHost"), (Integer) server.get("getPort"));
  }

  private static final class Postgres extends DriverSocket {
    private static final int SSL_REQUEST = 80_877_103;

    private final String host;
    private final int port;

    Postgres(String host, int port) {
      this.host = host;
      this.port = port;
    }

    @Override
    public String address() {
      return host + ":" + port;
    }

    /** A lock on a catalog holds every login up, but not the question whether there is TLS. */
    @Override
    public boolean answersGreeting(int timeoutMillis) {
      try (Socket socket = new Socket()) {
        socket.connect(new InetSocketAddress(host, port), timeoutMillis);
        socket.setSoTimeout(timeoutMillis);
        socket
            .getOutputStream()
            .write(ByteBuffer.allocate(8).putInt(8).putInt(SSL_REQUEST).array());
        return socket.getInputStream().read() >= 0;
      } catch (IOException noAnswer) {
        return false;
      }
    }
  }
}
