package io.cistern.jedis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.io.ByteArrayInputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.KeyValue;
import redis.clients.jedis.util.RedisInputStream;
import redis.clients.jedis.util.SafeEncoder;

/** Builds a reply from the objects that Jedis's own parser would have made of it. */
final class ReplyOutput extends CommandOutput<byte[], byte[], Object> {
  /** Lettuce passes on every status but this one. */
  private static final Object QUEUED = new Object();

  /** Jedis knows an empty map from an empty list by this very object. */
  private static final Object EMPTY_MAP = parse("%0");

  private record Aggregate(List<@Nullable Object> elements, int count, boolean map) {}

  private final List<Aggregate> open = new ArrayList<>(0);
  private @Nullable Object scalar = QUEUED;

  @SuppressWarnings("NullAway") // The reply is null until it has been read.
  ReplyOutput() {
    super(ByteArrayCodec.INSTANCE, null);
  }

  /** Has Jedis's parser choose the exception for an error reply. */
  static JedisDataException exception(String error) {
    try {
      Object unused = parse("-" + error);
      return new JedisDataException(error);
    } catch (JedisDataException e) {
      return e;
    }
  }

  private static Object parse(String line) {
    byte[] bytes = SafeEncoder.encode(line + "\r\n");
    return Protocol.read(new RedisInputStream(new ByteArrayInputStream(bytes), bytes.length));
  }

  @Override
  public void set(@Nullable ByteBuffer bytes) {
    scalar = bytes == null ? null : codec.decodeValue(bytes);
  }

  @Override
  public void set(long integer) {
    scalar = integer;
  }

  @Override
  public void set(double number) {
    scalar = number;
  }

  @Override
  public void set(boolean value) {
    scalar = value;
  }

  @Override
  public void setBigNumber(ByteBuffer digits) {
    scalar = new BigInteger(UTF_8.decode(digits).toString());
  }

  /** An error inside an array, as in the reply to EXEC, is only one of its elements. */
  @Override
  public void setError(ByteBuffer error) {
    if (open.isEmpty()) {
      super.setError(error);
    } else {
      scalar = exception(UTF_8.decode(error).toString());
    }
  }

  @Override
  public void multi(int count) {
    open.add(new Aggregate(new ArrayList<>(), count, false));
  }

  @Override
  public void multiMap(int count) {
    open.add(new Aggregate(new ArrayList<>(), count, true));
  }

  /** Lettuce calls this after each value, with the number of aggregates that hold the value. */
  @Override
  @SuppressWarnings("NullAway") // A reply may be null.
  public void complete(int depth) {
    Object value;
    if (depth < open.size()) {
      value = valueOf(open.remove(depth));
    } else {
      value = scalar == QUEUED ? SafeEncoder.encode("QUEUED") : scalar;
      scalar = QUEUED;
    }
    if (depth == 0) {
      output = value;
    } else {
      open.get(depth - 1).elements().add(value);
    }
  }

  private static @Nullable Object valueOf(Aggregate aggregate) {
    List<@Nullable Object> elements = aggregate.elements();
    if (aggregate.count() < 0) {
      return null;
    } else if (!aggregate.map()) {
      return elements;
    }
    List<KeyValue<?, ?>> pairs = new ArrayList<>(aggregate.count());
    for (int i = 0; i < elements.size(); i += 2) {
      pairs.add(new KeyValue<>(elements.get(i), elements.get(i + 1)));
    }
    return pairs.isEmpty() ? EMPTY_MAP : pairs;
  }
}
