package io.cistern.redis.internal.template;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.RedisSerializer;
import io.lettuce.core.KeyValue;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies a serializer to single values, nulls and collections. */
record ByteConverter<T>(RedisSerializer<T> serializer) {
  ByteConverter {
    requireNonNull(serializer, "serializer");
  }

  byte[] of(T value) {
    return requireNonNull(
        serializer.serialize(requireNonNull(value, "Redis has no null keys, fields or values")),
        "The serializer returned null");
  }

  byte[][] ofAll(Collection<? extends T> values) {
    byte[][] all = new byte[values.size()][];
    int next = 0;
    for (T value : values) {
      all[next++] = of(value);
    }
    return all;
  }

  @SuppressWarnings("ArrayAsKeyOfSetOrMap") // Lettuce takes a map, and only iterates over it.
  <V> Map<byte[], byte[]> ofEntries(
      Map<? extends T, ? extends V> entries, ByteConverter<V> values) {
    Map<byte[], byte[]> all = new LinkedHashMap<>();
    entries.forEach((key, value) -> all.put(of(key), values.of(value)));
    return all;
  }

  T read(byte[] bytes) {
    return serializer.deserialize(bytes);
  }

  @Nullable T readIfAny(byte @Nullable [] bytes) {
    return bytes == null ? null : read(bytes);
  }

  List<T> list(Collection<byte[]> all) {
    List<T> values = new ArrayList<>(all.size());
    all.forEach(bytes -> values.add(read(bytes)));
    return values;
  }

  Set<T> set(Collection<byte[]> all) {
    Set<T> values = new LinkedHashSet<>(all.size() * 4 / 3 + 1);
    all.forEach(bytes -> values.add(read(bytes)));
    return values;
  }

  List<@Nullable T> values(List<KeyValue<byte[], byte[]>> found) {
    List<@Nullable T> values = new ArrayList<>(found.size());
    found.forEach(entry -> values.add(entry.hasValue() ? read(entry.getValue()) : null));
    return values;
  }

  /**
   * Returns a Lettuce codec that converts keys with this converter and values with the given one.
   */
  <V> RedisCodec<T, V> codec(ByteConverter<V> values) {
    return new RedisCodec<>() {
      @Override
      public T decodeKey(ByteBuffer bytes) {
        return read(bytes);
      }

      @Override
      public V decodeValue(ByteBuffer bytes) {
        return values.read(bytes);
      }

      @Override
      public ByteBuffer encodeKey(T key) {
        return ByteBuffer.wrap(of(key));
      }

      @Override
      public ByteBuffer encodeValue(V value) {
        return ByteBuffer.wrap(values.of(value));
      }
    };
  }

  /** Whether reading runs none of the application's code, and so may be left to the event loop. */
  boolean isText() {
    return serializer == RedisSerializer.string();
  }

  /** Reads text from a heap buffer in place, and copies anything else first. */
  @SuppressWarnings("unchecked")
  T read(ByteBuffer buffer) {
    if (isText() && buffer.hasArray()) {
      return (T)
          new String(
              buffer.array(),
              buffer.arrayOffset() + buffer.position(),
              buffer.remaining(),
              StandardCharsets.UTF_8);
    }
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return read(bytes);
  }
}
