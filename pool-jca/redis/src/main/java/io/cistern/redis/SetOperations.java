package io.cistern.redis;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Commands on Redis sets. A missing key reads as an empty set. On a cluster, a command's keys must
 * share a slot.
 *
 * <p>Thread-safe. Each method blocks until Redis has answered, and can fail as {@link
 * RedisTemplate} describes. With {@code jta=true}, a write inside a JTA transaction waits for the
 * commit, and returns null in place of its count or flag.
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface SetOperations<K, V> {
  /** Adds the values, and returns how many of them were new. */
  @Nullable Long add(K key, V... values);

  /** Removes the values, and returns how many of them were members. */
  @Nullable Long remove(K key, V... values);

  /** Moves a member to another set, and tells whether it was in the source. */
  @Nullable Boolean move(K source, V value, K destination);

  /**
   * Removes and returns a random member, or returns null.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  @Nullable V pop(K key);

  /** Returns a random member, or null. */
  @Nullable V randomMember(K key);

  /** Returns a copy of the set. */
  Set<V> members(K key);

  /** Tells whether the value is a member. */
  boolean isMember(K key, V value);

  /** Returns the number of members. */
  long size(K key);

  /** Returns the members that both sets have. */
  Set<V> intersect(K key, K otherKey);

  /** Returns the members that either set has. */
  Set<V> union(K key, K otherKey);

  /** Returns the members that the first set has and the other lacks. */
  Set<V> difference(K key, K otherKey);
}
