package io.cistern.redis;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Redis sets. See {@link RedisTemplate} for JTA. */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface SetOperations<K, V> {
  /** How many of the values were new. */
  @Nullable Long add(K key, V... values);

  /** How many of the values were members. */
  @Nullable Long remove(K key, V... values);

  /** Whether the value was in the source. */
  @Nullable Boolean move(K source, V value, K destination);

  @Nullable V pop(K key);

  @Nullable V randomMember(K key);

  Set<V> members(K key);

  boolean isMember(K key, V value);

  long size(K key);

  Set<V> intersect(K key, K otherKey);

  Set<V> union(K key, K otherKey);

  Set<V> difference(K key, K otherKey);
}
