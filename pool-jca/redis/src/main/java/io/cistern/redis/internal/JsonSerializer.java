package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.RedisSerializer;
import jakarta.json.bind.Jsonb;
import jakarta.json.bind.JsonbBuilder;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;

/** JSON through JSON-B. Each has its own Jsonb, whose caches end with the application's classes. */
public final class JsonSerializer<T> implements RedisSerializer<T> {
  private final Jsonb jsonb = JsonbBuilder.create();
  private final Type type;

  public JsonSerializer(Type type) {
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
