package io.cistern.redis.internal.template;

import io.cistern.redis.HashOperations;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The template's commands on hashes. */
@SuppressWarnings("unchecked")
record DefaultHashOperations<K, F, V>(
    CommandRouter router, ByteConverter<K> keys, ByteConverter<F> fields, ByteConverter<V> values)
    implements HashOperations<K, F, V> {
  @Override
  public @Nullable V get(K key, F field) {
    return values.readIfAny(router.read(redis -> redis.hget(keys.of(key), fields.of(field))));
  }

  @Override
  public List<@Nullable V> multiGet(K key, Collection<F> wanted) {
    return values.values(
        wanted.isEmpty()
            ? List.of()
            : router.read(redis -> redis.hmget(keys.of(key), fields.ofAll(wanted))));
  }

  @Override
  public boolean hasKey(K key, F field) {
    return router.read(redis -> redis.hexists(keys.of(key), fields.of(field)));
  }

  @Override
  public Map<F, V> entries(K key) {
    Map<F, V> entries = new LinkedHashMap<>();
    router
        .read(redis -> redis.hgetall(keys.of(key)))
        .forEach((field, value) -> entries.put(fields.read(field), values.read(value)));
    return entries;
  }

  @Override
  public Set<F> keys(K key) {
    return fields.set(router.read(redis -> redis.hkeys(keys.of(key))));
  }

  @Override
  public List<V> values(K key) {
    return values.list(router.read(redis -> redis.hvals(keys.of(key))));
  }

  @Override
  public long size(K key) {
    return router.read(redis -> redis.hlen(keys.of(key)));
  }

  @Override
  public void put(K key, F field, V value) {
    router.write(redis -> redis.hset(keys.of(key), fields.of(field), values.of(value)));
  }

  @Override
  public void putAll(K key, Map<? extends F, ? extends V> entries) {
    if (!entries.isEmpty()) {
      router.write(redis -> redis.hset(keys.of(key), fields.ofEntries(entries, values)));
    }
  }

  @Override
  public boolean putIfAbsent(K key, F field, V value) {
    return router.writeForReply(
        redis -> redis.hsetnx(keys.of(key), fields.of(field), values.of(value)));
  }

  @Override
  public @Nullable Long delete(K key, F... deleted) {
    return router.writeElements(
        fields.ofAll(Arrays.asList(deleted)), all -> redis -> redis.hdel(keys.of(key), all));
  }

  @Override
  public long increment(K key, F field, long delta) {
    return router.writeForReply(redis -> redis.hincrby(keys.of(key), fields.of(field), delta));
  }

  @Override
  public double increment(K key, F field, double delta) {
    return router.writeForReply(redis -> redis.hincrbyfloat(keys.of(key), fields.of(field), delta));
  }
}
