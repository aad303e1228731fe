package io.cistern.redis;

import static java.util.Objects.requireNonNull;

import jakarta.json.bind.Jsonb;
import jakarta.json.bind.JsonbBuilder;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;

/**
 * JSON through JSON-B. Each serializer has its own Jsonb, whose caches then end with the
 * application's classes.
 */
final class JsonSerializer<T> implements RedisSerializer<T> {
  private final Jsonb jsonb = JsonbBuilder.create();
  private final Type type;

  JsonSerializer(Type type) {
    this.type = requireNonNull(type, "type");
  }

  @Override
  public byte[] serialize(T value) {
    return jsonb.toJson(value, type).getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public T deserialize(byte[] bytes) {
    return jsonb.fromJson(new String(bytes, StandardCharsets.UTF_8), type);
  }
}
