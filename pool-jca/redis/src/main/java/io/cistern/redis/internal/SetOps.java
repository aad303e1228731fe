package io.cistern.redis.internal;

import io.cistern.redis.SetOperations;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

@SuppressWarnings("unchecked")
record SetOps<K, V>(Runner run, Bytes<K> keys, Bytes<V> values) implements SetOperations<K, V> {
  @Override
  public @Nullable Long add(K key, V... added) {
    return run.count(
        values.ofAll(Arrays.asList(added)), all -> redis -> redis.sadd(keys.of(key), all));
  }

  @Override
  public @Nullable Long remove(K key, V... removed) {
    return run.count(
        values.ofAll(Arrays.asList(removed)), all -> redis -> redis.srem(keys.of(key), all));
  }

  @Override
  public @Nullable Boolean move(K source, V value, K destination) {
    return run.write(redis -> redis.smove(keys.of(source), keys.of(destination), values.of(value)));
  }

  @Override
  public @Nullable V pop(K key) {
    return values.readIfAny(run.take(redis -> redis.spop(keys.of(key))));
  }

  @Override
  public @Nullable V randomMember(K key) {
    return values.readIfAny(run.read(redis -> redis.srandmember(keys.of(key))));
  }

  @Override
  public Set<V> members(K key) {
    return values.set(run.read(redis -> redis.smembers(keys.of(key))));
  }

  @Override
  public boolean isMember(K key, V value) {
    return run.read(redis -> redis.sismember(keys.of(key), values.of(value)));
  }

  @Override
  public long size(K key) {
    return run.read(redis -> redis.scard(keys.of(key)));
  }

  @Override
  public Set<V> intersect(K key, K otherKey) {
    return values.set(run.read(redis -> redis.sinter(keys.of(key), keys.of(otherKey))));
  }

  @Override
  public Set<V> union(K key, K otherKey) {
    return values.set(run.read(redis -> redis.sunion(keys.of(key), keys.of(otherKey))));
  }

  @Override
  public Set<V> difference(K key, K otherKey) {
    return values.set(run.read(redis -> redis.sdiff(keys.of(key), keys.of(otherKey))));
  }
}
