package io.cistern.redis;

import java.lang.reflect.Type;
import java.util.function.Function;

/**
 * Turns keys or values into bytes and back. A serializer is never given null, and must be
 * thread-safe.
 */
public interface RedisSerializer<T> {
  /**
   * Returns a value's bytes, which must not be null and must not change afterwards. This runs on
   * the thread that makes the command. An exception reaches that thread, and the command is not
   * sent.
   */
  byte[] serialize(T value);

  /**
   * Returns the value that the bytes stand for. An exception fails the call, whose command has run.
   * For callbacks, pipelines and transactions this runs on the thread that reads Redis's replies,
   * so it must not block.
   */
  T deserialize(byte[] bytes);

  /** Returns a serializer made of two functions, which must be thread-safe. */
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

  /** Returns the serializer for UTF-8 text. It replaces malformed input, and so never fails. */
  static RedisSerializer<String> string() {
    return TextSerializer.INSTANCE;
  }

  /**
   * Returns a serializer for plain bytes. It copies them, since a command may be sent after its
   * call has ended.
   */
  static RedisSerializer<byte[]> byteArray() {
    return of(byte[]::clone, bytes -> bytes);
  }

  /**
   * Returns a serializer for JSON, through the JSON-B provider of the server or the class path.
   * Making the serializer is slow, so keep it. It throws the provider's exception for a value that
   * cannot be converted.
   *
   * @throws IllegalStateException if JSON-B is not on the class path
   */
  static <T> RedisSerializer<T> json(Class<T> type) {
    return json((Type) type);
  }

  /** Works and fails as {@link #json(Class)} does, for a generic type such as a list of records. */
  static <T> RedisSerializer<T> json(Type type) {
    // JSON-B may be on the class path while Cistern is on the module path.
    Module module = RedisSerializer.class.getModule();
    module.addReads(RedisSerializer.class.getClassLoader().getUnnamedModule());
    try {
      return new JsonSerializer<>(type);
    } catch (NoClassDefFoundError absent) {
      throw new IllegalStateException(
          "JSON needs JSON-B: add a provider, such as org.eclipse.yasson:yasson", absent);
    }
  }
}
