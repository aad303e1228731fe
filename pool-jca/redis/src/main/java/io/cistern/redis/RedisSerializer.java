package io.cistern.redis;

import io.cistern.redis.internal.JsonSerializer;
import io.cistern.redis.internal.TextSerializer;
import java.lang.reflect.Type;
import java.util.function.Function;

/** Turns keys or values into bytes and back. It never sees null, and must be thread-safe. */
public interface RedisSerializer<T> {
  byte[] serialize(T value);

  T deserialize(byte[] bytes);

  /** A serializer made of two functions. */
  static <T> RedisSerializer<T> of(Function<T, byte[]> writer, Function<byte[], T> reader) {
    return new RedisSerializer<>() {
      @Override
      public byte[] serialize(T value) {
        return writer.apply(value);
      }

      @Override
      public T deserialize(byte[] bytes) {
        return reader.apply(bytes);
      }
    };
  }

  /** UTF-8 text. */
  static RedisSerializer<String> string() {
    return TextSerializer.INSTANCE;
  }

  /** Bytes as they are. It copies them, since a command may be sent after its call has ended. */
  static RedisSerializer<byte[]> byteArray() {
    return of(byte[]::clone, bytes -> bytes);
  }

  /**
   * JSON, through the JSON-B provider of the server or the class path. Making one is slow: keep it.
   */
  static <T> RedisSerializer<T> json(Class<T> type) {
    return json((Type) type);
  }

  /** As {@link #json(Class)}, for a generic type such as a list of records. */
  static <T> RedisSerializer<T> json(Type type) {
    try {
      return new JsonSerializer<>(type);
    } catch (NoClassDefFoundError absent) {
      throw new IllegalStateException(
          "JSON needs JSON-B: add a provider, such as org.eclipse.yasson:yasson", absent);
    }
  }
}
