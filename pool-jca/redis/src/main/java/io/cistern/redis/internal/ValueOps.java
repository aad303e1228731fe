package io.cistern.redis.internal;

import static io.cistern.redis.internal.Template.positiveMillis;

import io.cistern.redis.ValueOperations;
import io.lettuce.core.GetExArgs;
import io.lettuce.core.SetArgs;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

record ValueOps<K, V>(Runner run, Bytes<K> keys, Bytes<V> values) implements ValueOperations<K, V> {
  @Override
  public @Nullable V get(K key) {
    return values.readIfAny(run.read(redis -> redis.get(keys.of(key))));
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
