package io.cistern.spring.redis;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The codec of Spring's reactive API. Spring's own is not public. */
enum ByteBufferCodec implements RedisCodec<ByteBuffer, ByteBuffer> {
  INSTANCE;

  @Override
  public ByteBuffer decodeKey(ByteBuffer bytes) {
    return ByteBuffer.wrap(ByteArrayCodec.INSTANCE.decodeKey(bytes));
  }

  @Override
  public ByteBuffer decodeValue(ByteBuffer bytes) {
    return decodeKey(bytes);
  }

  /** Null is empty, as for arrays. A failure here would close the socket that all callers share. */
  @Override
  public ByteBuffer encodeKey(@Nullable ByteBuffer key) {
    return key == null ? ByteBuffer.allocate(0) : key.duplicate();
  }

  @Override
  public ByteBuffer encodeValue(@Nullable ByteBuffer value) {
    return encodeKey(value);
  }
}
