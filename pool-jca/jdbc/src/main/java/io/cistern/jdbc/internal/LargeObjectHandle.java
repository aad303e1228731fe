package io.cistern.jdbc.internal;

import io.cistern.codegen.Forwarding;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.sql.SQLException;

/** A large object that the driver reads and writes over the connection, as it does its streams. */
abstract class LargeObjectHandle<R> extends DependentHandle<R> {
  LargeObjectHandle(ConnectionHandle connection, R raw) {
    super(connection, raw);
  }

  final R working() throws SQLException {
    connection.working();
    return raw;
  }

  private void requireLease() throws IOException {
    try {
      working();
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Forwarding.Result
  final InputStream wrap(InputStream stream) {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        requireLease();
        return stream.read();
      }

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        requireLease();
        return stream.read(buffer, offset, length);
      }

      @Override
      public void close() throws IOException {
        closeDuringLease(stream);
      }
    };
  }

  @Forwarding.Result
  final Reader wrap(Reader reader) {
    return new Reader() {
      @Override
      public int read(char[] buffer, int offset, int length) throws IOException {
        requireLease();
        return reader.read(buffer, offset, length);
      }

      @Override
      public void close() throws IOException {
        closeDuringLease(reader);
      }
    };
  }

  @Forwarding.Result
  final OutputStream wrap(OutputStream stream) {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        requireLease();
        stream.write(value);
      }

      @Override
      public void write(byte[] buffer, int offset, int length) throws IOException {
        requireLease();
        stream.write(buffer, offset, length);
      }

      @Override
      public void flush() throws IOException {
        requireLease();
        stream.flush();
      }

      @Override
      public void close() throws IOException {
        closeDuringLease(stream);
      }
    };
  }

  /** After the lease the transaction is over, and the object's descriptor may be another's. */
  private void closeDuringLease(java.io.Closeable stream) throws IOException {
    if (connection.isOpen()) {
      stream.close();
    }
  }
}
