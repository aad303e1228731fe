package io.cistern.redis.internal;

import io.cistern.redis.RedisSerializer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** UTF-8 text. */
public enum TextSerializer implements RedisSerializer<String> {
  INSTANCE;

  @Override
  public byte[] serialize(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public String deserialize(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  /** Reads a heap buffer where it is. */
  static String read(ByteBuffer bytes) {
    return new String(
        bytes.array(),
        bytes.arrayOffset() + bytes.position(),
        bytes.remaining(),
        StandardCharsets.UTF_8);
  }
}
