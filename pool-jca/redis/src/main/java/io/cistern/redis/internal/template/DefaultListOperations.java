package io.cistern.redis.internal.template;

import io.cistern.redis.ListOperations;
import io.lettuce.core.KeyValue;
import io.lettuce.core.LMoveArgs;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The template's commands on lists. */
record DefaultListOperations<K, V>(
    CommandRouter router, ByteConverter<K> keys, ByteConverter<V> values)
    implements ListOperations<K, V> {
  @Override
  public List<V> range(K key, long start, long end) {
    return values.list(router.read(redis -> redis.lrange(keys.of(key), start, end)));
  }

  @Override
  public @Nullable V index(K key, long index) {
    return values.readIfAny(router.read(redis -> redis.lindex(keys.of(key), index)));
  }

  @Override
  public long size(K key) {
    return router.read(redis -> redis.llen(keys.of(key)));
  }

  @Override
  public @Nullable Long leftPush(K key, V value) {
    return router.write(redis -> redis.lpush(keys.of(key), values.of(value)));
  }

  @Override
  public @Nullable Long leftPushAll(K key, Collection<V> pushed) {
    return pushed.isEmpty()
        ? unchangedSize(key)
        : router.write(redis -> redis.lpush(keys.of(key), values.ofAll(pushed)));
  }

  @Override
  public @Nullable Long rightPush(K key, V value) {
    return router.write(redis -> redis.rpush(keys.of(key), values.of(value)));
  }

  @Override
  public @Nullable Long rightPushAll(K key, Collection<V> pushed) {
    return pushed.isEmpty()
        ? unchangedSize(key)
        : router.write(redis -> redis.rpush(keys.of(key), values.ofAll(pushed)));
  }

  private @Nullable Long unchangedSize(K key) {
    return router.inTransaction() ? null : size(key);
  }

  @Override
  public void set(K key, long index, V value) {
    router.write(redis -> redis.lset(keys.of(key), index, values.of(value)));
  }

  @Override
  public void trim(K key, long start, long end) {
    router.write(redis -> redis.ltrim(keys.of(key), start, end));
  }

  @Override
  public @Nullable Long remove(K key, long count, V value) {
    return router.write(redis -> redis.lrem(keys.of(key), count, values.of(value)));
  }

  @Override
  public @Nullable V leftPop(K key) {
    return values.readIfAny(router.readAndRemove(redis -> redis.lpop(keys.of(key))));
  }

  @Override
  public @Nullable V leftPop(K key, Duration timeout) {
    return popped(router.block(timeout, seconds -> redis -> redis.blpop(seconds, keys.of(key))));
  }

  @Override
  public @Nullable V rightPop(K key) {
    return values.readIfAny(router.readAndRemove(redis -> redis.rpop(keys.of(key))));
  }

  @Override
  public @Nullable V rightPop(K key, Duration timeout) {
    return popped(router.block(timeout, seconds -> redis -> redis.brpop(seconds, keys.of(key))));
  }

  private @Nullable V popped(@Nullable KeyValue<byte[], byte[]> element) {
    return element == null || !element.hasValue() ? null : values.read(element.getValue());
  }

  @Override
  public @Nullable V rightPopAndLeftPush(K source, K destination) {
    return values.readIfAny(
        router.readAndRemove(
            redis ->
                redis.lmove(keys.of(source), keys.of(destination), LMoveArgs.Builder.rightLeft())));
  }

  @Override
  public @Nullable V rightPopAndLeftPush(K source, K destination, Duration timeout) {
    LMoveArgs ends = LMoveArgs.Builder.rightLeft();
    return values.readIfAny(
        router.block(
            timeout,
            seconds ->
                redis -> redis.blmove(keys.of(source), keys.of(destination), ends, seconds)));
  }
}
