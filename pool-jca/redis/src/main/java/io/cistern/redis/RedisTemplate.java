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
 * Redis commands with no connection to manage. Ordinary commands share one connection. Callbacks,
 * transactions, long pipelines and blocking commands borrow their own. A command is sent at most
 * once.
 *
 * <p>Thread-safe. A method that sends a command blocks until Redis has answered. Every such method,
 * here and in the operations interfaces, can throw:
 *
 * <ul>
 *   <li>{@link io.lettuce.core.RedisConnectionException} if no connection can be had within {@code
 *       maxWaitMillis}, or the pool is closed. The command was not sent.
 *   <li>{@link io.lettuce.core.RedisCommandExecutionException} if Redis answers with an error, as
 *       it does for a key of the wrong type.
 *   <li>{@link io.lettuce.core.RedisCommandTimeoutException} if no reply comes in time, and {@link
 *       io.lettuce.core.RedisCommandInterruptedException} if the thread is interrupted. The command
 *       may have run.
 *   <li>{@link io.lettuce.core.RedisException} if the connection breaks, in which case the command
 *       may have run, or if {@code maxQueuedCommands} calls are unanswered.
 *   <li>{@link NullPointerException} for a null key, field or value, and whatever a serializer
 *       throws.
 *   <li>{@link IllegalStateException} if the pool has tenants and none is chosen, or if the caller
 *       is a thread that reads Redis's replies, as in a stage chained to a command's future.
 * </ul>
 *
 * <p>With {@code jta=true}, inside a JTA transaction:
 *
 * <ul>
 *   <li>A read runs at once, and does not see the transaction's writes.
 *   <li>A write waits for the commit. If the write reports a count or a flag, it returns null,
 *       which it does at no other time.
 *   <li>A call that is made for its reply (an increment, a pop, a set-if-absent, a script or a
 *       callback) throws {@link IllegalStateException}. Use {@link #afterCommit} or {@link
 *       #immediate}.
 * </ul>
 */
@SuppressWarnings("unchecked") // Generic varargs, which are only read.
public interface RedisTemplate<K, V> {
  /** Returns the commands on strings. This call sends nothing. */
  ValueOperations<K, V> opsForValue();

  /** Returns the commands on lists. This call sends nothing. */
  ListOperations<K, V> opsForList();

  /** Returns the commands on sets. This call sends nothing. */
  SetOperations<K, V> opsForSet();

  /** Returns the commands on sorted sets. This call sends nothing. */
  ZSetOperations<K, V> opsForZSet();

  /**
   * Returns the commands on hashes whose fields are strings and whose values are this template's.
   * This call sends nothing.
   */
  HashOperations<K, String, V> opsForHash();

  /** Returns the commands on hashes that have serializers of their own. This call sends nothing. */
  <F, W> HashOperations<K, F, W> opsForHash(RedisSerializer<F> fields, RedisSerializer<W> values);

  /** Tells whether the key exists. */
  boolean hasKey(K key);

  /** Deletes the key, and tells whether it existed. */
  @Nullable Boolean delete(K key);

  /** Deletes the keys, and returns how many of them existed. */
  @Nullable Long delete(Collection<K> keys);

  /**
   * Has the key expire after the timeout, and tells whether the key exists.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   */
  @Nullable Boolean expire(K key, Duration timeout);

  /**
   * Has the key expire after the timeout, and tells whether the key exists.
   *
   * @throws IllegalArgumentException if the timeout is not positive
   */
  default @Nullable Boolean expire(K key, long timeout, TimeUnit unit) {
    return expire(key, Duration.of(timeout, unit.toChronoUnit()));
  }

  /**
   * Has the key expire at the given time, and tells whether the key existed. A time in the past
   * deletes the key.
   */
  @Nullable Boolean expireAt(K key, Instant time);

  /** Removes the key's time to live, and tells whether the key had one. */
  @Nullable Boolean persist(K key);

  /**
   * Returns the seconds that the key has left, -1 if it does not expire, and -2 if it is missing.
   */
  long getExpire(K key);

  /** Returns the same as {@link #getExpire(Object)}, with the time in the given unit. */
  long getExpire(K key, TimeUnit unit);

  /**
   * Renames a key, and overwrites any key that has the new name.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if the old key is missing
   */
  void rename(K oldKey, K newKey);

  /**
   * Returns the keys that match a glob. A key may come twice. The keys are fetched in steps, so
   * reading the stream can block and fail like any command. The stream is for one thread.
   */
  Stream<K> scan(K pattern);

  /**
   * Returns all keys that match a glob. This scans, and so does not block the server as KEYS does.
   */
  Set<K> keys(K pattern);

  /**
   * Runs the callback on the calling thread, with a borrowed connection. The connection is returned
   * however the callback ends, and the callback's exception is passed on.
   *
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  <T extends @Nullable Object> T execute(Function<RedisClusterCommands<K, V>, T> callback);

  /**
   * Runs a script. Its arguments are serialized as values.
   *
   * @throws io.lettuce.core.RedisException if the script fails, or has run and returned another
   *     type than it declares
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  <T> @Nullable T execute(RedisScript<T> script, List<K> keys, V... arguments);

  /**
   * Collects the commands that the callback makes on the calling thread, sends them together, and
   * returns their replies in order. If the callback throws, nothing is sent. If a command fails,
   * the others still run, the first failure is thrown, and each command's future has its own
   * outcome.
   *
   * @throws IllegalStateException if the callback waits for one of its commands, or inside a JTA
   *     transaction with {@code jta=true}
   */
  List<@Nullable Object> executePipelined(Consumer<RedisClusterAsyncCommands<K, V>> commands);

  /**
   * Works as {@link #executePipelined} does, with the commands between MULTI and EXEC. On a
   * cluster, all keys must share a slot.
   *
   * @throws io.lettuce.core.RedisCommandExecutionException if Redis refuses to queue a command, in
   *     which case none has run, or if a command fails as it runs
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  List<@Nullable Object> executeTransaction(Consumer<RedisClusterAsyncCommands<K, V>> commands);

  /**
   * Watches the keys, and runs the callback on the calling thread. The callback's first argument
   * runs commands at once, for reading. Its second collects commands, which then run between MULTI
   * and EXEC. On a cluster, all keys must share a slot.
   *
   * @return the replies, or nothing if a watched key has changed, in which case no collected
   *     command has run
   * @throws IllegalArgumentException if there is no key to watch
   * @throws IllegalStateException inside a JTA transaction, with {@code jta=true}
   */
  Optional<List<@Nullable Object>> executeTransaction(
      Collection<K> watched,
      BiConsumer<RedisClusterCommands<K, V>, RedisClusterAsyncCommands<K, V>> callback);

  /**
   * Adds commands to those that wait for the JTA transaction's commit. The callback runs at once on
   * the calling thread. Its commands' futures complete after the commit, or are cancelled at a
   * rollback. A failure after the commit is logged and fails the futures.
   *
   * <p>Outside a transaction, this method runs the commands now, between MULTI and EXEC.
   *
   * @throws IllegalStateException if the transaction has already ended
   */
  void afterCommit(Consumer<RedisClusterAsyncCommands<K, V>> commands);

  /**
   * Returns this template in a form that takes no notice of JTA transactions. This call sends
   * nothing.
   */
  RedisTemplate<K, V> immediate();

  /** Publishes a message, and returns how many connections of that server received it. */
  @Nullable Long convertAndSend(K channel, V message);

  /**
   * Calls the listener with the channel and the message of all that is published to the channel
   * after this method has returned. Redis keeps no messages, so those published during a reconnect
   * are missed.
   *
   * <p>The calls come one at a time and in order, on worker threads, with the subscriber's context
   * class loader and tenant. A listener may block, but only 64 of a pool's listeners run at once. A
   * listener's exception is logged, and does not end its subscription.
   *
   * @throws io.lettuce.core.RedisConnectionException if the subscription would need the pool's last
   *     connection
   * @throws io.lettuce.core.RedisCommandExecutionException if the user may not read the channel
   */
  Subscription subscribe(K channel, BiConsumer<K, V> listener);

  /** Works and fails as {@link #subscribe} does, for the channels that match a glob. */
  Subscription subscribeToPattern(K pattern, BiConsumer<K, V> listener);
}
