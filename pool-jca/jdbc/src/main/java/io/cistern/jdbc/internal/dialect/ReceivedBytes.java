package io.cistern.jdbc.internal.dialect;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Counts the bytes that pgjdbc reads from its server. Every write has a reply, so an unchanged
 * count shows that nobody has written through the driver's own objects. Any thread may use it.
 */
final class ReceivedBytes extends FilterInputStream {
  /** The driver's stream is in a final field, and later JDKs warn of a change to such a field. */
  private static final int LAST_QUIET_JDK = 25;

  private final AtomicLong count = new AtomicLong();

  private ReceivedBytes(InputStream socket) {
    super(socket);
  }

  /** Begins to count. Returns null if the driver's stream cannot be replaced. */
  static @Nullable ReceivedBytes of(DriverObject connection) throws SQLException {
    if (Runtime.version().feature() > LAST_QUIET_JDK) {
      return null;
    }
    Object stream = connection.part("getQueryExecutor").field("pgStream");
    Object buffer = stream == null ? null : DriverObject.of(stream).field("pgInput");
    if (buffer == null
        || !(DriverObject.of(buffer).field("wrapped") instanceof InputStream socket)) {
      return null;
    }
    ReceivedBytes counted = new ReceivedBytes(socket);
    return DriverObject.of(buffer).setField("wrapped", counted) ? counted : null;
  }

  long count() {
    return count.get();
  }

  @Override
  public int read() throws IOException {
    int next = in.read();
    count.incrementAndGet();
    return next;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    int read = in.read(target, offset, length);
    count.addAndGet(Math.max(0, read));
    return read;
  }
}
