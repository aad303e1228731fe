package io.cistern.redis;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Commands on Redis strings. A missing key reads as null.
 *
 * <p>Thread-safe. Each method blocks until Redis has answered, and can fail as {@link
 * RedisTemplate} describes. With {@code jta=true}, a write inside a JTA transaction waits for the
 * commit, and returns null in place of its count or flag.
 */
public interface ValueOperations<K, V> {
  /** Returns the key's value, or null. */
  @Nullable V get(K key);

  /** Returns the values in the keys' order, with null for a missing key. */
  List<@Nullable V> multiGet(Collection<K> keys);

  /** Returns the value's length in bytes, or zero for a missing key. */
  long size(K key);

  /** Sets a value that does not expire. */
  void set(K key, V value);

  /**
   * Sets a value that expires after the timeout.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   */
  void set(K key, V value, Duration timeout);

  /**
   * Sets a value that expires after the timeout.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   */
  default void set(K key, V value, long timeout, TimeUnit unit) {
    set(key, value, Duration.of(timeout, unit.toChronoUnit()));
  }

  /** Sets all the keys. This is atomic, except across the slots of a cluster. */
  void multiSet(Map<? extends K, ? extends V> entries);

  /**
   * Sets the value if the key is missing, and tells whether it was.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  boolean setIfAbsent(K key, V value);

  /**
   * Sets a value that expires if the key is missing, and tells whether it was.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  boolean setIfAbsent(K key, V value, Duration timeout);

  /**
   * Sets the value if the key exists, and tells whether it did.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  boolean setIfPresent(K key, V value);

  /**
   * Sets the value, and returns the old value or null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V getAndSet(K key, V value);

  /**
   * Deletes the key, and returns its value or null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V getAndDelete(K key);

  /**
   * Has the key expire after the timeout, and returns its value or null.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V getAndExpire(K key, Duration timeout);

  /**
   * Adds one, and returns the result. A missing key counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no integer, or
   *     the result overflows
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  default long increment(K key) {
    return increment(key, 1L);
  }

  /**
   * Adds to an integer, and returns the result. A missing key counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no integer, or
   *     the result overflows
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  long increment(K key, long delta);

  /**
   * Adds to a number, and returns the result. A missing key counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no number
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  double increment(K key, double delta);

  /**
   * Subtracts one, and returns the result. A missing key counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no integer, or
   *     the result overflows
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  default long decrement(K key) {
    return decrement(key, 1L);
  }

  /**
   * Subtracts from an integer, and returns the result. A missing key counts as zero.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the stored value is no integer, or
   *     the result overflows
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  long decrement(K key, long delta);

  /** Appends UTF-8 text, and returns the new length in bytes. */
  @Nullable Long append(K key, String text);
}
