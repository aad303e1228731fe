package io.cistern.redis;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Redis strings. A missing key reads as null. See {@link RedisTemplate} for JTA. */
public interface ValueOperations<K, V> {
  @Nullable V get(K key);

  /** The values in the keys' order, with null for a missing key. */
  List<@Nullable V> multiGet(Collection<K> keys);

  /** The value's length in bytes. */
  long size(K key);

  void set(K key, V value);

  void set(K key, V value, Duration timeout);

  default void set(K key, V value, long timeout, TimeUnit unit) {
    set(key, value, Duration.of(timeout, unit.toChronoUnit()));
  }

  /** Sets all the keys; atomically, except across the slots of a cluster. */
  void multiSet(Map<? extends K, ? extends V> entries);

  boolean setIfAbsent(K key, V value);

  boolean setIfAbsent(K key, V value, Duration timeout);

  boolean setIfPresent(K key, V value);

  @Nullable V getAndSet(K key, V value);

  @Nullable V getAndDelete(K key);

  @Nullable V getAndExpire(K key, Duration timeout);

  default long increment(K key) {
    return increment(key, 1L);
  }

  long increment(K key, long delta);

  double increment(K key, double delta);

  default long decrement(K key) {
    return decrement(key, 1L);
  }

  long decrement(K key, long delta);

  /** Appends UTF-8 text, and returns the new length in bytes. */
  @Nullable Long append(K key, String text);
}
