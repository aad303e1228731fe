package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.sql.SQLException;

/**
 * A large object that the driver reads and writes over the connection, also through its streams.
 */
public abstract class LargeObjectHandle<R> extends DependentHandle<R> {
  LargeObjectHandle(ConnectionHandle connection, R raw) {
    super(connection, raw);
  }

  final R working() throws SQLException {
    connection.working();
    return raw;
  }

  private interface Reading {
    int read() throws IOException;
  }

  private interface Writing {
    void write() throws IOException;
  }

  /** A stream's failure dooms the transaction as a statement's does, so the session must see it. */
  private int reading(Reading step) throws IOException {
    return inLease(
        () -> {
          try {
            working();
          } catch (SQLException e) {
            throw new IOException(e.getMessage(), e);
          }
          return step.read();
        });
  }

  private int inLease(Reading step) throws IOException {
    try {
      return connection.call(
          () -> {
            try {
              return step.read();
            } catch (IOException e) {
              throw new StreamFailure(e);
            }
          });
    } catch (StreamFailure e) {
      throw e.failure;
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Carries a stream's failure through the handle, with the driver's SQL state if it has one. */
  private static final class StreamFailure extends SQLException {
    private static final long serialVersionUID = 1;
    final IOException failure;

    StreamFailure(IOException failure) {
      super(
          failure.getMessage(),
          failure.getCause() instanceof SQLException cause ? cause.getSQLState() : null,
          failure);
      this.failure = failure;
    }
  }

  private void writing(Writing step) throws IOException {
    reading(
        () -> {
          step.write();
          return 0;
        });
  }

  @Forwarding.Result
  final InputStream wrap(InputStream stream) {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        return reading(stream::read);
      }

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        return reading(() -> stream.read(buffer, offset, length));
      }

      @Override
      public boolean markSupported() {
        return stream.markSupported();
      }

      @Override
      public void mark(int limit) {
        if (connection.isOpen()) {
          stream.mark(limit);
        }
      }

      @Override
      public void reset() throws IOException {
        writing(stream::reset);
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
        return reading(() -> reader.read(buffer, offset, length));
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
        writing(() -> stream.write(value));
      }

      @Override
      public void write(byte[] buffer, int offset, int length) throws IOException {
        writing(() -> stream.write(buffer, offset, length));
      }

      @Override
      public void flush() throws IOException {
        writing(stream::flush);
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
      inLease(
          () -> {
            stream.close();
            return 0;
          });
    }
  }
}
