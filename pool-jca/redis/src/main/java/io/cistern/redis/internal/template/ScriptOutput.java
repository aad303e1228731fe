package io.cistern.redis.internal.template;

import io.cistern.redis.internal.multiplex.RedisCall;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads whatever a script returns. Each of Lettuce's own outputs takes one shape of reply, and
 * garbles or rejects any other shape.
 */
final class ScriptOutput extends CommandOutput<byte[], byte[], @Nullable Object> {
  private final Deque<Open> open = new ArrayDeque<>();

  private record Open(List<@Nullable Object> elements, int size) {}

  private ScriptOutput() {
    super(ByteArrayCodec.INSTANCE, null);
  }

  static RedisCall<@Nullable Object> call(
      CommandType type, String script, byte[][] keys, byte[][] arguments) {
    return redis ->
        redis.dispatch(
            type,
            new ScriptOutput(),
            new CommandArgs<>(ByteArrayCodec.INSTANCE)
                .add(script)
                .add(keys.length)
                .addKeys(keys)
                .addValues(arguments));
  }

  static <T> @Nullable T as(Class<T> type, @Nullable Object reply) {
    if (type == Void.class) {
      return null;
    } else if (type == Boolean.class && (reply == null || reply instanceof Long)) {
      return type.cast(reply != null && !reply.equals(0L)); // Lua's false comes as nil.
    }
    Object result = type == byte[].class ? reply : decoded(reply);
    if (result != null && !type.isInstance(result)) {
      throw new RedisException(
          "The script ran, but returned a %s, not a %s"
              .formatted(
                  result instanceof List ? "List" : result.getClass().getSimpleName(),
                  type.getSimpleName()));
    }
    return type.cast(result);
  }

  private static @Nullable Object decoded(@Nullable Object reply) {
    if (reply instanceof List<?> list) {
      return list.stream().map(ScriptOutput::decoded).toList();
    }
    return reply instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8) : reply;
  }

  @Override
  public void set(@Nullable ByteBuffer bytes) {
    add(bytes == null ? null : codec.decodeValue(bytes));
  }

  @Override
  public void set(long integer) {
    add(integer);
  }

  @Override
  public void set(double number) {
    add(number);
  }

  @Override
  public void set(boolean value) {
    add(value ? 1L : null);
  }

  @Override
  public void multi(int count) {
    if (count <= 0) {
      add(count < 0 ? null : List.of());
    } else {
      open.push(new Open(new ArrayList<>(count), count));
    }
  }

  private void add(@Nullable Object value) {
    Open list = open.peek();
    if (list == null) {
      output = value;
    } else if (list.elements().add(value) && list.elements().size() == list.size()) {
      add(open.pop().elements());
    }
  }
}
