package io.cistern.redis.internal.template;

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
import io.cistern.redis.internal.handle.ClusterHandle;
import io.cistern.redis.internal.handle.DataHandle;
import io.cistern.redis.internal.lettuce.CommandBatch;
import io.cistern.redis.internal.lettuce.CommandBatch.Entry;
import io.cistern.redis.internal.pubsub.Topic;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScanArgs;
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

/** The template. It is immutable, and leaves to its router where and when each command runs. */
@SuppressWarnings("unchecked")
final class DefaultRedisTemplate<K, V> implements RedisTemplate<K, V> {
  private static final int SCAN_STEP = 1000;
  private static final ByteConverter<String> STRINGS =
      new ByteConverter<>(RedisSerializer.string());

  private final CommandRouter router;
  private final ByteConverter<K> keys;
  private final ByteConverter<V> values;
  private final RedisCodec<K, V> codec;

  DefaultRedisTemplate(CommandRouter router, ByteConverter<K> keys, ByteConverter<V> values) {
    this.router = router;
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
    return new DefaultValueOperations<>(router, keys, values);
  }

  @Override
  public ListOperations<K, V> opsForList() {
    return new DefaultListOperations<>(router, keys, values);
  }

  @Override
  public SetOperations<K, V> opsForSet() {
    return new DefaultSetOperations<>(router, keys, values);
  }

  @Override
  public ZSetOperations<K, V> opsForZSet() {
    return new DefaultZSetOperations<>(router, keys, values);
  }

  @Override
  public HashOperations<K, String, V> opsForHash() {
    return new DefaultHashOperations<>(router, keys, STRINGS, values);
  }

  @Override
  public <F, W> HashOperations<K, F, W> opsForHash(
      RedisSerializer<F> fields, RedisSerializer<W> values) {
    return new DefaultHashOperations<>(
        router, keys, new ByteConverter<>(fields), new ByteConverter<>(values));
  }

  @Override
  public boolean hasKey(K key) {
    return router.read(redis -> redis.exists(keys.of(key))) > 0;
  }

  @Override
  public @Nullable Boolean delete(K key) {
    Long deleted = router.write(redis -> redis.del(keys.of(key)));
    return deleted == null ? null : deleted > 0;
  }

  @Override
  public @Nullable Long delete(Collection<K> doomed) {
    byte[][] all = keys.ofAll(doomed);
    if (router.inTransaction()) {
      // Each key gets a command of its own, which can go to that key's slot of a cluster.
      Stream.of(all).forEach(key -> router.write(redis -> redis.del(key)));
      return null;
    }
    return all.length == 0 ? Long.valueOf(0) : router.write(redis -> redis.del(all));
  }

  @Override
  public @Nullable Boolean expire(K key, Duration timeout) {
    return router.write(redis -> redis.pexpire(keys.of(key), positiveMillis(timeout)));
  }

  @Override
  public @Nullable Boolean expireAt(K key, Instant time) {
    return router.write(redis -> redis.pexpireat(keys.of(key), time.toEpochMilli()));
  }

  @Override
  public @Nullable Boolean persist(K key) {
    return router.write(redis -> redis.persist(keys.of(key)));
  }

  @Override
  public long getExpire(K key) {
    return router.read(redis -> redis.ttl(keys.of(key)));
  }

  @Override
  public long getExpire(K key, TimeUnit unit) {
    long millis = router.read(redis -> redis.pttl(keys.of(key)));
    return millis < 0 ? millis : unit.convert(millis, TimeUnit.MILLISECONDS);
  }

  @Override
  public void rename(K oldKey, K newKey) {
    router.write(redis -> redis.rename(keys.of(oldKey), keys.of(newKey)));
  }

  @Override
  public Stream<K> scan(K pattern) {
    // The stream may be read after the tenant's scope has closed, or in another tenant's scope.
    CommandRouter fixed = router.forCurrentTenant();
    ScanArgs match = ScanArgs.Builder.matches(keys.of(pattern)).limit(SCAN_STEP);
    KeyScanCursor<byte[]> first = fixed.read(redis -> redis.scan(match));
    return Stream.iterate(
            first,
            Objects::nonNull,
            step -> step.isFinished() ? null : fixed.read(redis -> redis.scan(step, match)))
        .flatMap(step -> step.getKeys().stream())
        .map(keys::read);
  }

  @Override
  public Set<K> keys(K pattern) {
    return scan(pattern).collect(Collectors.toCollection(LinkedHashSet::new));
  }

  @Override
  public <T extends @Nullable Object> T execute(Function<RedisClusterCommands<K, V>, T> callback) {
    return router.onOwnConnection(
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
      reply =
          router.writeForReply(
              ScriptOutput.call(CommandType.EVALSHA, script.getSha1(), names, given));
    } catch (RedisNoScriptException notRun) {
      reply =
          router.writeForReply(
              ScriptOutput.call(CommandType.EVAL, script.getScriptAsString(), names, given));
    }
    return ScriptOutput.as(type, reply);
  }

  @Override
  public List<@Nullable Object> executePipelined(
      Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    CommandBatch<K, V> batch = collect(commands);
    return BatchSender.orFail(batch.seal(), () -> router.pipeline(batch));
  }

  @Override
  public List<@Nullable Object> executeTransaction(
      Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    List<Entry<?>> all = collect(commands).seal();
    return BatchSender.orFail(all, () -> router.transaction(all));
  }

  @Override
  public Optional<List<@Nullable Object>> executeTransaction(
      Collection<K> watched,
      BiConsumer<RedisClusterCommands<K, V>, RedisClusterAsyncCommands<K, V>> callback) {
    if (watched.isEmpty()) {
      throw new IllegalArgumentException("There is no key to watch");
    }
    byte[][] names = keys.ofAll(watched);
    return router.onOwnConnection(
        codec,
        handle -> {
          DataHandle<?> node = BatchSender.nodeOf(handle, () -> SlotHash.getSlot(names[0]));
          node.sync().watch(watched.toArray());
          List<Entry<?>> all =
              collect(later -> callback.accept((RedisClusterCommands<K, V>) node.sync(), later))
                  .seal();
          return BatchSender.orFail(all, () -> BatchSender.transactUnlessChanged(node, all));
        });
  }

  @Override
  public void afterCommit(Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    if (router.inTransaction()) {
      router.deferUntilCommit(collect(commands));
    } else {
      executeTransaction(commands);
    }
  }

  private CommandBatch<K, V> collect(Consumer<RedisClusterAsyncCommands<K, V>> commands) {
    CommandBatch<K, V> batch = new CommandBatch<>(codec);
    try {
      commands.accept(batch);
    } catch (Throwable e) {
      batch.seal().forEach(command -> command.cancel(false));
      throw e;
    }
    return batch;
  }

  @Override
  public RedisTemplate<K, V> immediate() {
    return new DefaultRedisTemplate<>(router.immediate(), keys, values);
  }

  @Override
  public @Nullable Long convertAndSend(K channel, V message) {
    return router.write(redis -> redis.publish(keys.of(channel), values.of(message)));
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
    return router.subscribe(
        topic, (channel, message) -> listener.accept(keys.read(channel), values.read(message)));
  }
}
