package io.cistern.redis;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Redis lists. A push returns the new length, and a pop of an empty list null. Indexes count from
 * 0, or back from -1, and ranges include both ends. See {@link RedisTemplate} for JTA.
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface ListOperations<K, V> {
  List<V> range(K key, long start, long end);

  @Nullable V index(K key, long index);

  long size(K key);

  @Nullable Long leftPush(K key, V value);

  @Nullable Long leftPushAll(K key, Collection<V> values);

  default @Nullable Long leftPushAll(K key, V... values) {
    return leftPushAll(key, Arrays.asList(values));
  }

  @Nullable Long rightPush(K key, V value);

  @Nullable Long rightPushAll(K key, Collection<V> values);

  default @Nullable Long rightPushAll(K key, V... values) {
    return rightPushAll(key, Arrays.asList(values));
  }

  void set(K key, long index, V value);

  void trim(K key, long start, long end);

  /** Removes equal values: count of them from the left, -count from the right, or all for 0. */
  @Nullable Long remove(K key, long count, V value);

  @Nullable V leftPop(K key);

  /** Waits for an element on a connection of its own. The timeout must be positive. */
  @Nullable V leftPop(K key, Duration timeout);

  @Nullable V rightPop(K key);

  /** Waits as {@link #leftPop(Object, Duration)} does. */
  @Nullable V rightPop(K key, Duration timeout);

  @Nullable V rightPopAndLeftPush(K source, K destination);

  /** Waits as {@link #leftPop(Object, Duration)} does. */
  @Nullable V rightPopAndLeftPush(K source, K destination, Duration timeout);
}
