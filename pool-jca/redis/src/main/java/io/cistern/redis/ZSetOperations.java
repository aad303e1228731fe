package io.cistern.redis;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Commands on Redis sorted sets. A missing key reads as an empty set. The sets that are returned
 * are copies in Redis's order. Ranges include both ends, and a score may be infinite.
 *
 * <p>Thread-safe. Each method blocks until Redis has answered, and can fail as {@link
 * RedisTemplate} describes. With {@code jta=true}, a write inside a JTA transaction waits for the
 * commit, and returns null in place of its count or flag.
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface ZSetOperations<K, V> {
  /** Adds a member or changes its score, and tells whether the member was new. */
  @Nullable Boolean add(K key, V value, double score);

  /** Adds members or changes their scores, and returns how many of them were new. */
  @Nullable Long add(K key, Set<TypedTuple<V>> tuples);

  /** Removes the values, and returns how many of them were members. */
  @Nullable Long remove(K key, V... values);

  /** Removes the members whose ranks are in the range, and returns their number. */
  @Nullable Long removeRange(K key, long start, long end);

  /** Removes the members whose scores are in the range, and returns their number. */
  @Nullable Long removeRangeByScore(K key, double min, double max);

  /**
   * Adds to a member's score, and returns the result. A missing member starts at zero.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  double incrementScore(K key, V value, double delta);

  /**
   * Removes and returns the member with the lowest score, or returns null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable TypedTuple<V> popMin(K key);

  /**
   * Removes and returns the member with the lowest score as soon as there is a member. The calling
   * thread waits on a connection of its own, and gets null when the timeout has passed.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws io.lettuce.core.RedisConnectionException if no connection can be spared within {@code
   *     maxWaitMillis}
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable TypedTuple<V> popMin(K key, Duration timeout);

  /**
   * Removes and returns the member with the highest score, or returns null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable TypedTuple<V> popMax(K key);

  /**
   * Removes and returns the member with the highest score as soon as there is a member. The calling
   * thread waits on a connection of its own, and gets null when the timeout has passed.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws io.lettuce.core.RedisConnectionException if no connection can be spared within {@code
   *     maxWaitMillis}
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable TypedTuple<V> popMax(K key, Duration timeout);

  /** Returns the member's score, or null for a value that is no member. */
  @Nullable Double score(K key, V value);

  /** Returns the member's rank, counted from 0 for the lowest score, or null. */
  @Nullable Long rank(K key, V value);

  /** Returns the member's rank, counted from 0 for the highest score, or null. */
  @Nullable Long reverseRank(K key, V value);

  /** Returns the members whose ranks are in the range, lowest score first. */
  Set<V> range(K key, long start, long end);

  /** Returns the members of {@link #range} with their scores. */
  Set<TypedTuple<V>> rangeWithScores(K key, long start, long end);

  /** Returns the members whose reverse ranks are in the range, highest score first. */
  Set<V> reverseRange(K key, long start, long end);

  /** Returns the members of {@link #reverseRange} with their scores. */
  Set<TypedTuple<V>> reverseRangeWithScores(K key, long start, long end);

  /** Returns the members whose scores are in the range, lowest score first. */
  Set<V> rangeByScore(K key, double min, double max);

  /** Returns the number of members whose scores are in the range. */
  long count(K key, double min, double max);

  /** Returns the number of members. */
  long size(K key);
}
