package io.cistern.redis;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Commands on Redis hashes, whose fields have the type F. A missing key reads as an empty hash.
 *
 * <p>Thread-safe. Each method blocks until Redis has answered, and can fail as {@link
 * RedisTemplate} describes. With {@code jta=true}, a write inside a JTA transaction waits for the
 * commit, and returns null in place of its count or flag.
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface HashOperations<K, F, V> {
  /** Returns the field's value, or null. */
  @Nullable V get(K key, F field);

  /** Returns the values in the fields' order, with null for a missing field. */
  List<@Nullable V> multiGet(K key, Collection<F> fields);

  /** Tells whether the hash has the field. */
  boolean hasKey(K key, F field);

  /** Returns a copy of the whole hash. */
  Map<F, V> entries(K key);

  /** Returns a copy of the hash's fields. */
  Set<F> keys(K key);

  /** Returns a copy of the hash's values. */
  List<V> values(K key);

  /** Returns the number of fields. */
  long size(K key);

  /** Sets one field. */
  void put(K key, F field, V value);

  /** Sets the fields atomically. An empty map changes nothing. */
  void putAll(K key, Map<? extends F, ? extends V> entries);

  /**
   * Sets the field if it is missing, and tells whether it was.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  boolean putIfAbsent(K key, F field, V value);

  /** Deletes the fields, and returns how many of them existed. */
  @Nullable Long delete(K key, F... fields);

  /**
   * Adds to an integer, and returns the result. A missing field counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no integer, or
   *     the result overflows
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  long increment(K key, F field, long delta);

  /**
   * Adds to a number, and returns the result. A missing field counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no number
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  double increment(K key, F field, double delta);
}
