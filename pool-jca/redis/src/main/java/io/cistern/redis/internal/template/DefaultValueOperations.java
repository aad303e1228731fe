package io.cistern.redis.internal.template;

import static io.cistern.redis.internal.template.DefaultRedisTemplate.positiveMillis;

import io.cistern.redis.ValueOperations;
import io.lettuce.core.GetExArgs;
import io.lettuce.core.SetArgs;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The template's commands on strings. */
record DefaultValueOperations<K, V>(
    CommandRouter router, ByteConverter<K> keys, ByteConverter<V> values)
    implements ValueOperations<K, V> {
  @Override
  public @Nullable V get(K key) {
    if (!values.isText()) {
      return values.readIfAny(router.read(redis -> redis.get(keys.of(key))));
    }
    return router.read(
        redis ->
            redis.dispatch(
                CommandType.GET,
                new InPlace<>(values),
                new CommandArgs<>(ByteArrayCodec.INSTANCE).addKey(keys.of(key))));
  }

  /** Reads a value straight from the socket's buffer, which saves a copy of it. */
  private static final class InPlace<V> extends CommandOutput<byte[], byte[], @Nullable V> {
    private final ByteConverter<V> values;

    InPlace(ByteConverter<V> values) {
      super(ByteArrayCodec.INSTANCE, null);
      this.values = values;
    }

    @Override
    public void set(@Nullable ByteBuffer bytes) {
      output = bytes == null ? null : values.read(bytes);
    }
  }

  @Override
  public List<@Nullable V> multiGet(Collection<K> wanted) {
    return values.values(
        wanted.isEmpty() ? List.of() : router.read(redis -> redis.mget(keys.ofAll(wanted))));
  }

  @Override
  public long size(K key) {
    return router.read(redis -> redis.strlen(keys.of(key)));
  }

  @Override
  public void set(K key, V value) {
    router.write(redis -> redis.set(keys.of(key), values.of(value)));
  }

  @Override
  public void set(K key, V value, Duration timeout) {
    router.write(redis -> redis.set(keys.of(key), values.of(value), expiring(timeout)));
  }

  @Override
  public void multiSet(Map<? extends K, ? extends V> entries) {
    Map<byte[], byte[]> all = keys.ofEntries(entries, values);
    if (router.inTransaction()) {
      // Each key gets a command of its own, which can go to that key's slot of a cluster.
      all.forEach((key, value) -> router.write(redis -> redis.set(key, value)));
    } else if (!all.isEmpty()) {
      router.write(redis -> redis.mset(all));
    }
  }

  @Override
  public boolean setIfAbsent(K key, V value) {
    return setIf(key, value, SetArgs.Builder.nx());
  }

  @Override
  public boolean setIfAbsent(K key, V value, Duration timeout) {
    return setIf(key, value, expiring(timeout).nx());
  }

  @Override
  public boolean setIfPresent(K key, V value) {
    return setIf(key, value, SetArgs.Builder.xx());
  }

  private boolean setIf(K key, V value, SetArgs condition) {
    return router.writeForReply(redis -> redis.set(keys.of(key), values.of(value), condition))
        != null;
  }

  private static SetArgs expiring(Duration timeout) {
    return SetArgs.Builder.px(Duration.ofMillis(positiveMillis(timeout)));
  }

  @Override
  public @Nullable V getAndSet(K key, V value) {
    return values.readIfAny(
        router.readAndRemove(redis -> redis.setGet(keys.of(key), values.of(value))));
  }

  @Override
  public @Nullable V getAndDelete(K key) {
    return values.readIfAny(router.readAndRemove(redis -> redis.getdel(keys.of(key))));
  }

  @Override
  public @Nullable V getAndExpire(K key, Duration timeout) {
    GetExArgs expiry = GetExArgs.Builder.px(Duration.ofMillis(positiveMillis(timeout)));
    return values.readIfAny(router.writeForReply(redis -> redis.getex(keys.of(key), expiry)));
  }

  @Override
  public long increment(K key, long delta) {
    return router.writeForReply(redis -> redis.incrby(keys.of(key), delta));
  }

  @Override
  public double increment(K key, double delta) {
    return router.writeForReply(redis -> redis.incrbyfloat(keys.of(key), delta));
  }

  @Override
  public long decrement(K key, long delta) {
    return router.writeForReply(redis -> redis.decrby(keys.of(key), delta));
  }

  @Override
  public @Nullable Long append(K key, String text) {
    return router.write(redis -> redis.append(keys.of(key), text.getBytes(StandardCharsets.UTF_8)));
  }
}
