package io.cistern.redis;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Redis sorted sets. The sets returned keep Redis's order. Ranges include both ends, and a score
 * may be infinite. See {@link RedisTemplate} for JTA.
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface ZSetOperations<K, V> {
  /** Whether the member was new. */
  @Nullable Boolean add(K key, V value, double score);

  /** How many of the members were new. */
  @Nullable Long add(K key, Set<TypedTuple<V>> tuples);

  /** How many of the values were members. */
  @Nullable Long remove(K key, V... values);

  @Nullable Long removeRange(K key, long start, long end);

  @Nullable Long removeRangeByScore(K key, double min, double max);

  double incrementScore(K key, V value, double delta);

  @Nullable TypedTuple<V> popMin(K key);

  /** Waits for a member on a connection of its own. The timeout must be positive. */
  @Nullable TypedTuple<V> popMin(K key, Duration timeout);

  @Nullable TypedTuple<V> popMax(K key);

  /** Waits as {@link #popMin(Object, Duration)} does. */
  @Nullable TypedTuple<V> popMax(K key, Duration timeout);

  @Nullable Double score(K key, V value);

  @Nullable Long rank(K key, V value);

  @Nullable Long reverseRank(K key, V value);

  Set<V> range(K key, long start, long end);

  Set<TypedTuple<V>> rangeWithScores(K key, long start, long end);

  Set<V> reverseRange(K key, long start, long end);

  Set<TypedTuple<V>> reverseRangeWithScores(K key, long start, long end);

  Set<V> rangeByScore(K key, double min, double max);

  long count(K key, double min, double max);

  long size(K key);
}
