package io.cistern.redis;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Commands on Redis lists. A missing key reads as an empty list. Indexes count from 0, or back from
 * -1, and ranges include both ends.
 *
 * <p>Thread-safe. Each method blocks until Redis has answered, and can fail as {@link
 * RedisTemplate} describes. With {@code jta=true}, a write inside a JTA transaction waits for the
 * commit, and returns null in place of its count or flag.
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface ListOperations<K, V> {
  /** Returns a copy of the elements in the range. */
  List<V> range(K key, long start, long end);

  /** Returns the element at the index, or null if there is none. */
  @Nullable V index(K key, long index);

  /** Returns the list's length. */
  long size(K key);

  /** Adds an element at the head, and returns the new length. */
  @Nullable Long leftPush(K key, V value);

  /** Adds each element at the head in turn, and returns the new length. */
  @Nullable Long leftPushAll(K key, Collection<V> values);

  /** Adds each element at the head in turn, and returns the new length. */
  default @Nullable Long leftPushAll(K key, V... values) {
    return leftPushAll(key, Arrays.asList(values));
  }

  /** Adds an element at the tail, and returns the new length. */
  @Nullable Long rightPush(K key, V value);

  /** Adds the elements at the tail, and returns the new length. */
  @Nullable Long rightPushAll(K key, Collection<V> values);

  /** Adds the elements at the tail, and returns the new length. */
  default @Nullable Long rightPushAll(K key, V... values) {
    return rightPushAll(key, Arrays.asList(values));
  }

  /**
   * Replaces the element at the index.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if there is no such element
   */
  void set(K key, long index, V value);

  /** Removes the elements outside the range. */
  void trim(K key, long start, long end);

  /**
   * Removes elements that equal the value, and returns their number. A positive count removes so
   * many from the head, a negative count from the tail, and zero removes all.
   */
  @Nullable Long remove(K key, long count, V value);

  /**
   * Removes and returns the first element, or returns null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V leftPop(K key);

  /**
   * Removes and returns the first element as soon as there is one. The calling thread waits on a
   * connection of its own, and gets null when the timeout has passed.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws io.lettuce.core.RedisConnectionException if no connection can be spared within {@code
   *     maxWaitMillis}
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V leftPop(K key, Duration timeout);

  /**
   * Removes and returns the last element, or returns null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V rightPop(K key);

  /**
   * Removes and returns the last element as soon as there is one. The calling thread waits on a
   * connection of its own, and gets null when the timeout has passed.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws io.lettuce.core.RedisConnectionException if no connection can be spared within {@code
   *     maxWaitMillis}
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V rightPop(K key, Duration timeout);

  /**
   * Moves the source's last element to the destination's head, and returns the element or null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V rightPopAndLeftPush(K source, K destination);

  /**
   * Moves the source's last element to the destination's head as soon as there is one, and returns
   * it. The calling thread waits on a connection of its own, and gets null when the timeout has
   * passed.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws io.lettuce.core.RedisConnectionException if no connection can be spared within {@code
   *     maxWaitMillis}
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V rightPopAndLeftPush(K source, K destination, Duration timeout);
}
