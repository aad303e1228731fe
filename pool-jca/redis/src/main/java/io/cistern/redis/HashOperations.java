package io.cistern.redis;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Redis hashes, with fields of type F. See {@link RedisTemplate} for JTA. */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface HashOperations<K, F, V> {
  @Nullable V get(K key, F field);

  /** The values in the fields' order, with null for a missing field. */
  List<@Nullable V> multiGet(K key, Collection<F> fields);

  boolean hasKey(K key, F field);

  Map<F, V> entries(K key);

  Set<F> keys(K key);

  List<V> values(K key);

  long size(K key);

  void put(K key, F field, V value);

  void putAll(K key, Map<? extends F, ? extends V> entries);

  boolean putIfAbsent(K key, F field, V value);

  /** How many of the fields existed. */
  @Nullable Long delete(K key, F... fields);

  long increment(K key, F field, long delta);

  double increment(K key, F field, double delta);
}
