package io.cistern.redis;

import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Redis commands with no connection to manage. Ordinary commands share one connection; callbacks,
 * pipelines, transactions and blocking commands borrow their own. A command is sent at most once.
 * Safe for any number of threads.
 *
 * <p>With {@code jta=true}, inside a JTA transaction:
 *
 * <ul>
 *   <li>a read runs at once, and does not see the transaction's writes;
 *   <li>a write waits for the commit. If it reports a count or a flag, it returns null, which it
 *       does at no other time;
 *   <li>a call whose point is its reply (increment, pop, set-if-absent, a script, a callback)
 *       throws {@link IllegalStateException}: use {@link #afterCommit} or {@link #immediate}.
 * </ul>
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface RedisTemplate<K, V> {
  ValueOperations<K, V> opsForValue();

  ListOperations<K, V> opsForList();

  SetOperations<K, V> opsForSet();

  ZSetOperations<K, V> opsForZSet();

  /** Hashes whose fields are strings and whose values are this template's. */
  HashOperations<K, String, V> opsForHash();

  /** Hashes with serializers of their own. */
  <F, W> HashOperations<K, F, W> opsForHash(RedisSerializer<F> fields, RedisSerializer<W> values);

  boolean hasKey(K key);

  /** Whether the key existed. */
  @Nullable Boolean delete(K key);

  /** How many of the keys existed. */
  @Nullable Long delete(Collection<K> keys);

  /** Whether the key exists and so has the new time to live, which must be positive. */
  @Nullable Boolean expire(K key, Duration timeout);

  default @Nullable Boolean expire(K key, long timeout, TimeUnit unit) {
    return expire(key, Duration.of(timeout, unit.toChronoUnit()));
  }

  @Nullable Boolean expireAt(K key, Instant time);

  /** Whether the key had a time to live, which it now has not. */
  @Nullable Boolean persist(K key);

  /** The seconds left; -1 for a key that does not expire, and -2 for a missing one. */
  long getExpire(K key);

  /** As {@link #getExpire(Object)}, in the given unit. */
  long getExpire(K key, TimeUnit unit);

  void rename(K oldKey, K newKey);

  /** The keys that match a glob, fetched in steps as the stream is read. A key may come twice. */
  Stream<K> scan(K pattern);

  /** All keys that match a glob. It scans, and so does not block the server as KEYS does. */
  Set<K> keys(K pattern);

  /** Calls back with a connection of its own, which is given back however the callback ends. */
  <T extends @Nullable Object> T execute(Function<RedisClusterCommands<K, V>, T> callback);

  /** Runs a script. Its arguments are serialized as values. */
  <T> @Nullable T execute(RedisScript<T> script, List<K> keys, V... arguments);

  /**
   * Collects the callback's commands, sends them together, and returns their replies in order. If
   * the callback throws, nothing is sent. If a command fails, the others still run, the first
   * failure is thrown, and each command's future has its own outcome.
   */
  List<@Nullable Object> executePipelined(Consumer<RedisClusterAsyncCommands<K, V>> commands);

  /** As {@link #executePipelined}, between MULTI and EXEC. */
  List<@Nullable Object> executeTransaction(Consumer<RedisClusterAsyncCommands<K, V>> commands);

  /**
   * Watches the keys, and calls back with commands that run at once, for reading, and commands that
   * are collected and then run between MULTI and EXEC. On a cluster, all keys must share a slot.
   *
   * @return the replies; empty if a watched key changed, in which case nothing collected has run
   */
  Optional<List<@Nullable Object>> executeTransaction(
      Collection<K> watched,
      BiConsumer<RedisClusterCommands<K, V>, RedisClusterAsyncCommands<K, V>> callback);

  /**
   * Adds commands to those that wait for the JTA transaction's commit; their futures complete then,
   * or are cancelled at rollback. With no such transaction, runs them now between MULTI and EXEC.
   */
  void afterCommit(Consumer<RedisClusterAsyncCommands<K, V>> commands);

  /** This template, taking no notice of JTA transactions. */
  RedisTemplate<K, V> immediate();

  /** Publishes a message, and returns how many connections of that server received it. */
  @Nullable Long convertAndSend(K channel, V message);

  /**
   * Calls the listener with the channel and message of all that is published to the channel once
   * this method has returned. Calls come one at a time, in order, on a thread that may block. Redis
   * keeps no messages, so those published during a reconnect are missed.
   */
  Subscription subscribe(K channel, BiConsumer<K, V> listener);

  /** As {@link #subscribe}, for the channels that match a glob. */
  Subscription subscribeToPattern(K pattern, BiConsumer<K, V> listener);
}
