package io.cistern.redis.internal.template;

import io.cistern.redis.TypedTuple;
import io.cistern.redis.ZSetOperations;
import io.lettuce.core.KeyValue;
import io.lettuce.core.Range;
import io.lettuce.core.ScoredValue;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The template's commands on sorted sets. */
@SuppressWarnings("unchecked")
record DefaultZSetOperations<K, V>(
    CommandRouter router, ByteConverter<K> keys, ByteConverter<V> values)
    implements ZSetOperations<K, V> {
  @Override
  public @Nullable Boolean add(K key, V value, double score) {
    Long added = router.write(redis -> redis.zadd(keys.of(key), score, values.of(value)));
    return added == null ? null : added > 0;
  }

  @Override
  public @Nullable Long add(K key, Set<TypedTuple<V>> tuples) {
    ScoredValue<byte[]>[] scored =
        tuples.stream()
            .map(tuple -> ScoredValue.just(tuple.score(), values.of(tuple.value())))
            .toArray(ScoredValue[]::new);
    return router.writeElements(scored, all -> redis -> redis.zadd(keys.of(key), all));
  }

  @Override
  public @Nullable Long remove(K key, V... removed) {
    return router.writeElements(
        values.ofAll(Arrays.asList(removed)), all -> redis -> redis.zrem(keys.of(key), all));
  }

  @Override
  public @Nullable Long removeRange(K key, long start, long end) {
    return router.write(redis -> redis.zremrangebyrank(keys.of(key), start, end));
  }

  @Override
  public @Nullable Long removeRangeByScore(K key, double min, double max) {
    return router.write(redis -> redis.zremrangebyscore(keys.of(key), scores(min, max)));
  }

  @Override
  public double incrementScore(K key, V value, double delta) {
    return router.writeForReply(redis -> redis.zincrby(keys.of(key), delta, values.of(value)));
  }

  @Override
  public @Nullable TypedTuple<V> popMin(K key) {
    return popped(router.readAndRemove(redis -> redis.zpopmin(keys.of(key))));
  }

  @Override
  public @Nullable TypedTuple<V> popMin(K key, Duration timeout) {
    return awaited(
        router.block(timeout, seconds -> redis -> redis.bzpopmin(seconds, keys.of(key))));
  }

  @Override
  public @Nullable TypedTuple<V> popMax(K key) {
    return popped(router.readAndRemove(redis -> redis.zpopmax(keys.of(key))));
  }

  @Override
  public @Nullable TypedTuple<V> popMax(K key, Duration timeout) {
    return awaited(
        router.block(timeout, seconds -> redis -> redis.bzpopmax(seconds, keys.of(key))));
  }

  @Override
  public @Nullable Double score(K key, V value) {
    return router.read(redis -> redis.zscore(keys.of(key), values.of(value)));
  }

  @Override
  public @Nullable Long rank(K key, V value) {
    return router.read(redis -> redis.zrank(keys.of(key), values.of(value)));
  }

  @Override
  public @Nullable Long reverseRank(K key, V value) {
    return router.read(redis -> redis.zrevrank(keys.of(key), values.of(value)));
  }

  @Override
  public Set<V> range(K key, long start, long end) {
    return values.set(router.read(redis -> redis.zrange(keys.of(key), start, end)));
  }

  @Override
  public Set<TypedTuple<V>> rangeWithScores(K key, long start, long end) {
    return tuples(router.read(redis -> redis.zrangeWithScores(keys.of(key), start, end)));
  }

  @Override
  public Set<V> reverseRange(K key, long start, long end) {
    return values.set(router.read(redis -> redis.zrevrange(keys.of(key), start, end)));
  }

  @Override
  public Set<TypedTuple<V>> reverseRangeWithScores(K key, long start, long end) {
    return tuples(router.read(redis -> redis.zrevrangeWithScores(keys.of(key), start, end)));
  }

  @Override
  public Set<V> rangeByScore(K key, double min, double max) {
    return values.set(router.read(redis -> redis.zrangebyscore(keys.of(key), scores(min, max))));
  }

  @Override
  public long count(K key, double min, double max) {
    return router.read(redis -> redis.zcount(keys.of(key), scores(min, max)));
  }

  @Override
  public long size(K key) {
    return router.read(redis -> redis.zcard(keys.of(key)));
  }

  private static Range<Double> scores(double min, double max) {
    return Range.create(min, max);
  }

  private TypedTuple<V> tuple(ScoredValue<byte[]> member) {
    return new TypedTuple<>(values.read(member.getValue()), member.getScore());
  }

  private Set<TypedTuple<V>> tuples(List<ScoredValue<byte[]>> members) {
    return members.stream().map(this::tuple).collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private @Nullable TypedTuple<V> popped(@Nullable ScoredValue<byte[]> member) {
    return member == null || !member.hasValue() ? null : tuple(member);
  }

  private @Nullable TypedTuple<V> awaited(@Nullable KeyValue<byte[], ScoredValue<byte[]>> found) {
    return found == null || !found.hasValue() ? null : popped(found.getValue());
  }
}
