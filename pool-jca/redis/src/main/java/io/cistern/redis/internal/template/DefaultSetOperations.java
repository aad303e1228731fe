package io.cistern.redis.internal.template;

import io.cistern.redis.SetOperations;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The template's commands on sets. */
@SuppressWarnings("unchecked")
record DefaultSetOperations<K, V>(
    CommandRouter router, ByteConverter<K> keys, ByteConverter<V> values)
    implements SetOperations<K, V> {
  @Override
  public @Nullable Long add(K key, V... added) {
    return router.writeElements(
        values.ofAll(Arrays.asList(added)), all -> redis -> redis.sadd(keys.of(key), all));
  }

  @Override
  public @Nullable Long remove(K key, V... removed) {
    return router.writeElements(
        values.ofAll(Arrays.asList(removed)), all -> redis -> redis.srem(keys.of(key), all));
  }

  @Override
  public @Nullable Boolean move(K source, V value, K destination) {
    return router.write(
        redis -> redis.smove(keys.of(source), keys.of(destination), values.of(value)));
  }

  @Override
  public @Nullable V pop(K key) {
    return values.readIfAny(router.readAndRemove(redis -> redis.spop(keys.of(key))));
  }

  @Override
  public @Nullable V randomMember(K key) {
    return values.readIfAny(router.read(redis -> redis.srandmember(keys.of(key))));
  }

  @Override
  public Set<V> members(K key) {
    return values.set(router.read(redis -> redis.smembers(keys.of(key))));
  }

  @Override
  public boolean isMember(K key, V value) {
    return router.read(redis -> redis.sismember(keys.of(key), values.of(value)));
  }

  @Override
  public long size(K key) {
    return router.read(redis -> redis.scard(keys.of(key)));
  }

  @Override
  public Set<V> intersect(K key, K otherKey) {
    return values.set(router.read(redis -> redis.sinter(keys.of(key), keys.of(otherKey))));
  }

  @Override
  public Set<V> union(K key, K otherKey) {
    return values.set(router.read(redis -> redis.sunion(keys.of(key), keys.of(otherKey))));
  }

  @Override
  public Set<V> difference(K key, K otherKey) {
    return values.set(router.read(redis -> redis.sdiff(keys.of(key), keys.of(otherKey))));
  }
}
