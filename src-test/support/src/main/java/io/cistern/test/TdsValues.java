package io.cistern.test;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads and writes a procedure's parameters: whole numbers, short texts and bytes. */
final class TdsValues {
  static final byte[] COLLATION = {9, 4, (byte) 0xD0, 0, 0x34};

  private static final byte NUMBER = 0x26;
  private static final byte BYTES = (byte) 0xA5;
  private static final byte TEXT = (byte) 0xE7;

  record Parameter(Object value, boolean isOutput) {}

  private TdsValues() {}

  /** A null is read as zero, or as empty. */
  static Parameter parameter(ByteBuffer request) {
    text(request, 2 * request.get());
    boolean isOutput = (request.get() & 1) != 0;
    byte type = request.get();
    if (type == NUMBER) {
      request.get();
      return new Parameter(request.get() == 0 ? 0 : request.getInt(), isOutput);
    }
    boolean isLong = request.getShort() == -1;
    request.position(request.position() + (type == BYTES ? 0 : COLLATION.length));
    int length = !isLong ? request.getShort() : request.getLong() == -1 ? 0 : request.getInt();
    byte[] value = bytes(request, Math.max(0, length));
    if (isLong && length > 0) {
      request.getInt(); // An empty chunk ends the value.
    }
    return new Parameter(type == BYTES ? value : new String(value, UTF_16LE), isOutput);
  }

  /** Writes an output parameter, by its place in the request. */
  static void putOutput(ByteBuffer reply, int place, @Nullable Object value) {
    reply.put((byte) 0xAC).putShort((short) place).put((byte) 0).put((byte) 1);
    reply.putInt(0).putShort((short) 0);
    if (value instanceof Integer number) {
      reply.put(new byte[] {NUMBER, 4, 4}).putInt(number);
    } else if (value instanceof byte[] bytes) {
      reply.put(BYTES).putShort((short) 8000).putShort((short) bytes.length).put(bytes);
    } else {
      reply.put(TEXT).putShort((short) 8000).put(COLLATION);
      putText(reply, (String) value);
    }
  }

  static void putText(ByteBuffer reply, @Nullable String value) {
    byte[] bytes = value == null ? new byte[0] : value.getBytes(UTF_16LE);
    reply.putShort((short) (value == null ? -1 : bytes.length)).put(bytes);
  }

  static String text(ByteBuffer request, int length) {
    return new String(bytes(request, length), UTF_16LE);
  }

  static byte[] bytes(ByteBuffer request, int length) {
    byte[] bytes = new byte[length];
    request.get(bytes);
    return bytes;
  }
}
