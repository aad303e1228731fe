package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.HashOperations;
import io.cistern.redis.ListOperations;
import io.cistern.redis.RedisScript;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.cistern.redis.SetOperations;
import io.cistern.redis.Subscription;
import io.cistern.redis.ValueOperations;
import io.cistern.redis.ZSetOperations;
import io.cistern.redis.internal.Batch.Entry;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The template. It has no state of its own. */
@SuppressWarnings("unchecked")
final class Template<K, V> implements RedisTemplate<K, V> {
  private static final int SCAN_STEP = 1000;
  private static final Bytes<String> STRINGS = new Bytes<>(RedisSerializer.string());

  private final Runner run;
  private final Bytes<K> keys;
  private final Bytes<V> values;
  private final RedisCodec<K, V> codec;

  Template(Runner run, Bytes<K> keys, Bytes<V> values) {
    this.run = run;
    this.keys = keys;
    this.values = values;
    codec = keys.codec(values);
  }

  /** Rounds up, since to Redis a zero means "delete now" or "wait forever". */
  static long positiveMillis(Duration time) {
    if (time.isNegative() || time.isZero()) {
      throw new IllegalArgumentException("A timeout must be positive, not " + time);
    }
    return time.plusNanos(999_999).toMillis();
  }

  @Override
  public ValueOperations<K, V> opsForValue() {
    return new ValueOps<>(run, keys, values);
  }

  @Override
  public ListOperations<K, V> opsForList() {
    return new ListOps<>(run, keys, values);
  }

  @Override
  public SetOperations<K, V> opsForSet() {
    return new SetOps<>(run, keys, values);
  }

  @Override
  public ZSetOperations<K, V> opsForZSet() {
    return new ZSetOps<>(run, keys, values);
  }

  @Override
  public HashOperations<K, String, V> opsForHash() {
    return new HashOps<>(run, keys, STRINGS, values);
  }

  @Override
  public <F, W> HashOperations<K, F, W> opsForHash(
      RedisSerializer<F> fields, RedisSerializer<W> values) {
    return new HashOps<>(run, keys, new Bytes<>(fields), new Bytes<>(values));
  }

  @Override
  public boolean hasKey(K key) {
    return run.read(redis -> redis.exists(keys.of(key))) > 0;
  }

  @Override
  public @Nullable Boolean delete(K key) {
    Long deleted = run.write(redis -> redis.del(keys.of(key)));
    return deleted == null ? null : deleted > 0;
  }

  @Override
  public @Nullable Long delete(Collection<K> doomed) {
    byte[][] all = keys.ofAll(doomed);
    if (run.inTransaction()) {
      // One by one, so that each can go to its own slot of a cluster.
      Stream.of(all).forEach(key -> run.write(redis -> redis.del(key)));
      return null;
    }
    return all.length == 0 ? Long.valueOf(0) : run.write(redis -> redis.del(all));
  }

  @Override
  public @Nullable Boolean expire(K key, Duration timeout) {
    return run.write(redis -> redis.pexpire(keys.of(key), positiveMillis(timeout)));
  }

  @Override
  public @Nullable Boolean expireAt(K key, Instant time) {
    return run.write(redis -> redis.pexpireat(keys.of(key), time.toEpochMilli()));
  }

  @Override
  public @Nullable Boolean persist(K key) {
    return run.write(redis -> redis.persist(keys.of(key)));
  }

  @Override
  public long getExpire(K key) {
    return run.read(redis -> redis.ttl(keys.of(key)));
  }

  @Override
  public long getExpire(K key, TimeUnit unit) {
    long millis = run.read(redis -> redis.pttl(keys.of(key)));
    return millis < 0 ? millis : unit.convert(millis, TimeUnit.MILLISECONDS);
  }

  @Override
  public void rename(K oldKey, K newKey) {
    run.write(redis -> redis.rename(keys.of(oldKey), keys.of(newKey)));
  }

  @Override
  public Stream<K> scan(K pattern) {
    // The stream may be read after the tenant's scope has closed, or inside another's.
    String tenant = run.tenant();
    SharedLines lines = run.pool.sharedLines;
    ScanArgs match = ScanArgs.Builder.matches(keys.of(pattern)).limit(SCAN_STEP);
    KeyScanCursor<byte[]> first = lines.call(tenant, redis -> redis.scan(match));
    return Stream.iterate(
            first,
            Objects::nonNull,
            step -> step.isFinished() ? null : lines.call(tenant, redis -> redis.scan(step, match)))
        .flatMap(step -> step.getKeys().stream())
        .map(keys::read);
  }

  @Override
  public Set<K> keys(K pattern) {
    return scan(pattern).collect(Collectors.toCollection(LinkedHashSet::new));
  }

  @Override
  public <T extends @Nullable Object> T execute(Function<RedisClusterCommands<K, V>, T> callback) {
    return run.alone(
        codec,
        handle -> {
          Object api =
              handle instanceof ClusterHandle cluster
                  ? cluster.sync()
                  : ((DataHandle<?>) handle).sync();
          return callback.apply((RedisClusterCommands<K, V>) api);
        });
  }

  @Override
  public <T> @Nullable T execute(RedisScript<T> script, List<K> scriptKeys, V... arguments) {
    byte[][] names = keys.ofAll(scriptKeys);
    byte[][] given = values.ofAll(Arrays.asList(arguments));
    Class<T> type = script.getResultType();
    Object reply;
    try {
      reply = run.exchange(ScriptReplies.call(CommandType.EVALSHA, script.getSha1(), names, given));
    } catch (RedisNoScriptException notRun) {
      reply =
          run.exchange(
              ScriptReplies.call(CommandType.EVAL, script.getScriptAsString(), names, given));
    }
    return ScriptReplies.as(type, reply);
  }

  @Override
  public List<@Nullable Object> executePipelined(
      Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    Batch<K, V> batch = collect(commands);
    return Batches.orFail(batch.seal(), () -> run.pipeline(batch));
  }

  @Override
  public List<@Nullable Object> executeTransaction(
      Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    List<Entry<?>> all = collect(commands).seal();
    return Batches.orFail(all, () -> run.alone(codec, handle -> Batches.transact(handle, all)));
  }

  @Override
  public Optional<List<@Nullable Object>> executeTransaction(
      Collection<K> watched,
      BiConsumer<RedisClusterCommands<K, V>, RedisClusterAsyncCommands<K, V>> callback) {
    if (watched.isEmpty()) {
      throw new IllegalArgumentException("There is no key to watch");
    }
    byte[][] names = keys.ofAll(watched);
    return run.alone(
        codec,
        handle -> {
          StatefulRedisConnection<Object, Object> node =
              Batches.nodeOf(handle, () -> SlotHash.getSlot(names[0]));
          node.sync().watch(watched.toArray());
          List<Entry<?>> all =
              collect(later -> callback.accept((RedisClusterCommands<K, V>) node.sync(), later))
                  .seal();
          return Batches.orFail(all, () -> Batches.transactUnlessChanged(node, all));
        });
  }

  @Override
  public void afterCommit(Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    if (run.inTransaction()) {
      run.keepForCommit(collect(commands));
    } else {
      executeTransaction(commands);
    }
  }

  private Batch<K, V> collect(Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    Batch<K, V> batch = new Batch<>(codec);
    try {
      commands.accept(batch);
    } catch (RuntimeException | Error e) {
      batch.seal().forEach(command -> command.cancel(false));
      throw e;
    }
    return batch;
  }

  @Override
  public RedisTemplate<K, V> immediate() {
    return new Template<>(run.immediate(), keys, values);
  }

  @Override
  public @Nullable Long convertAndSend(K channel, V message) {
    return run.write(redis -> redis.publish(keys.of(channel), values.of(message)));
  }

  @Override
  public Subscription subscribe(K channel, BiConsumer<K, V> listener) {
    return subscribe(new Topic(keys.of(channel), false), listener);
  }

  @Override
  public Subscription subscribeToPattern(K pattern, BiConsumer<K, V> listener) {
    return subscribe(new Topic(keys.of(pattern), true), listener);
  }

  private Subscription subscribe(Topic topic, BiConsumer<K, V> listener) {
    requireNonNull(listener, "listener");
    return run.pool.subscribers.subscribe(
        run.tenant(),
        topic,
        (channel, message) -> listener.accept(keys.read(channel), values.read(message)));
  }
}
