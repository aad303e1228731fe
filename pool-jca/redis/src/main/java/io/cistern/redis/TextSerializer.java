package io.cistern.redis;

import java.nio.charset.StandardCharsets;

/** UTF-8 text. */
enum TextSerializer implements RedisSerializer<String> {
  INSTANCE;

  @Override
  public byte[] serialize(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public String deserialize(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
