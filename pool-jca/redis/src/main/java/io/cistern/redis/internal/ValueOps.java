package io.cistern.redis.internal;

import static io.cistern.redis.internal.Template.positiveMillis;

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

record ValueOps<K, V>(Runner run, Bytes<K> keys, Bytes<V> values) implements ValueOperations<K, V> {
  @Override
  public @Nullable V get(K key) {
    if (!values.isText()) {
      return values.readIfAny(run.read(redis -> redis.get(keys.of(key))));
    }
    return run.read(
        redis ->
            redis.dispatch(
                CommandType.GET,
                new InPlace<>(values),
                new CommandArgs<>(ByteArrayCodec.INSTANCE).addKey(keys.of(key))));
  }

  /** Reads a value straight from the socket's buffer, which saves a copy of it. */
  private static final class InPlace<V> extends CommandOutput<byte[], byte[], @Nullable V> {
    private final Bytes<V> values;

    InPlace(Bytes<V> values) {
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
        wanted.isEmpty() ? List.of() : run.read(redis -> redis.mget(keys.ofAll(wanted))));
  }

  @Override
  public long size(K key) {
    return run.read(redis -> redis.strlen(keys.of(key)));
  }

  @Override
  public void set(K key, V value) {
    run.write(redis -> redis.set(keys.of(key), values.of(value)));
  }

  @Override
  public void set(K key, V value, Duration timeout) {
    run.write(redis -> redis.set(keys.of(key), values.of(value), expiring(timeout)));
  }

  @Override
  public void multiSet(Map<? extends K, ? extends V> entries) {
    Map<byte[], byte[]> all = keys.ofEntries(entries, values);
    if (run.inTransaction()) {
      // One by one, so that each can go to its own slot of a cluster.
      all.forEach((key, value) -> run.write(redis -> redis.set(key, value)));
    } else if (!all.isEmpty()) {
      run.write(redis -> redis.mset(all));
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
    return run.exchange(redis -> redis.set(keys.of(key), values.of(value), condition)) != null;
  }

  private static SetArgs expiring(Duration timeout) {
    return SetArgs.Builder.px(Duration.ofMillis(positiveMillis(timeout)));
  }

  @Override
  public @Nullable V getAndSet(K key, V value) {
    return values.readIfAny(run.take(redis -> redis.setGet(keys.of(key), values.of(value))));
  }

  @Override
  public @Nullable V getAndDelete(K key) {
    return values.readIfAny(run.take(redis -> redis.getdel(keys.of(key))));
  }

  @Override
  public @Nullable V getAndExpire(K key, Duration timeout) {
    GetExArgs expiry = GetExArgs.Builder.px(Duration.ofMillis(positiveMillis(timeout)));
    return values.readIfAny(run.exchange(redis -> redis.getex(keys.of(key), expiry)));
  }

  @Override
  public long increment(K key, long delta) {
    return run.exchange(redis -> redis.incrby(keys.of(key), delta));
  }

  @Override
  public double increment(K key, double delta) {
    return run.exchange(redis -> redis.incrbyfloat(keys.of(key), delta));
  }

  @Override
  public long decrement(K key, long delta) {
    return run.exchange(redis -> redis.decrby(keys.of(key), delta));
  }

  @Override
  public @Nullable Long append(K key, String text) {
    return run.write(redis -> redis.append(keys.of(key), text.getBytes(StandardCharsets.UTF_8)));
  }
}
