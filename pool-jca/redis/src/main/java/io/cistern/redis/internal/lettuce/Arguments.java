package io.cistern.redis.internal.lettuce;

import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Reads a command's encoded arguments, which are the same for keywords, strings, bytes and keys.
 */
public final class Arguments {
  private Arguments() {}

  public static List<byte[]> of(RedisCommand<?, ?, ?> command) {
    List<byte[]> all = new ArrayList<>();
    CommandArgs<?, ?> arguments = command.getArgs();
    if (arguments == null) {
      return all;
    }
    ByteBuf encoded = Unpooled.buffer();
    try {
      arguments.encode(encoded);
      // Each argument is a dollar sign, its length, a line end, its bytes and another line end.
      while (encoded.isReadable()) {
        int digits = encoded.skipBytes(1).bytesBefore((byte) '\r');
        CharSequence length = encoded.readCharSequence(digits, StandardCharsets.US_ASCII);
        byte[] argument = new byte[Integer.parseInt(length.toString())];
        encoded.skipBytes(2).readBytes(argument).skipBytes(2);
        all.add(argument);
      }
      return all;
    } finally {
      encoded.release();
    }
  }

  /** Returns a command's name or a keyword in upper case. */
  public static String keyword(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1).toUpperCase(Locale.ROOT);
  }
}
