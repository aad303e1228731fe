package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisScript;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.cistern.redis.TypedTuple;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import jakarta.json.bind.JsonbException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored")
class TemplateTest extends OneServer {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Duration MOMENT = Duration.ofMillis(20);

  private CisternRedis pool;
  private RedisTemplate<String, String> redis;

  public record Order(String item, int count) {}

  @BeforeEach
  void startPool() {
    pool = poolBehindRelay("maxTotalPerKey=1");
    redis = pool.template();
  }

  @Test
  void values() {
    var values = redis.opsForValue();
    assertThat(values.get("a")).isNull();
    values.set("a", "żółć\r\n");
    values.set("empty", "");
    assertThat(admin.get("a")).isEqualTo("żółć\r\n");
    assertThat(values.multiGet(List.of("a", "missing", "empty", "a")))
        .containsExactly("żółć\r\n", null, "", "żółć\r\n");
    assertThat(values.multiGet(List.of())).isEmpty();
    assertThat(values.setIfAbsent("a", "x")).isFalse();
    assertThat(values.setIfPresent("b", "x")).isFalse();
    assertThat(values.setIfAbsent("b", "1", MINUTE)).isTrue();
    assertThat(admin.ttl("b")).isBetween(1L, 60L);
    assertThat(values.setIfPresent("b", "2")).isTrue();
    assertThat(values.getAndSet("b", "3")).isEqualTo("2");
    assertThat(values.increment("b")).isEqualTo(4);
    assertThat(values.decrement("b", 2)).isEqualTo(2);
    assertThat(values.increment("b", 0.5)).isEqualTo(2.5);
    assertThat(values.append("b", "0")).isEqualTo(4);
    assertThat(values.size("b")).isEqualTo(4);
    assertThat(values.getAndExpire("b", MINUTE)).isEqualTo("2.50");
    assertThat(values.getAndDelete("b")).isEqualTo("2.50");
    values.multiSet(Map.of("c", "1", "d", "2"));
    values.set("e", "3", 2, TimeUnit.MINUTES);
    assertThat(admin.keys("*")).containsExactlyInAnyOrder("a", "empty", "c", "d", "e");
    assertThat(admin.ttl("e")).isBetween(61L, 120L);
  }

  @Test
  void lists() {
    var lists = redis.opsForList();
    assertThat(lists.rightPushAll("l", "c", "d", "e")).isEqualTo(3);
    assertThat(lists.leftPushAll("l", List.of("b", "a"))).isEqualTo(5);
    assertThat(lists.rightPushAll("l", List.of())).isEqualTo(5);
    lists.rightPush("l", "f");
    lists.leftPush("l", "f");
    assertThat(lists.remove("l", 1, "f")).isEqualTo(1);
    lists.set("l", 1, "B");
    assertThat(lists.range("l", 0, -1)).containsExactly("a", "B", "c", "d", "e", "f");
    assertThat(lists.index("l", -1)).isEqualTo("f");
    assertThat(lists.leftPop("l")).isEqualTo("a");
    assertThat(lists.rightPop("l")).isEqualTo("f");
    assertThat(lists.rightPopAndLeftPush("l", "m")).isEqualTo("e");
    assertThat(lists.rightPopAndLeftPush("l", "m", MINUTE)).isEqualTo("d");
    assertThat(lists.leftPop("m", MINUTE)).isEqualTo("d");
    assertThat(lists.rightPop("l", MINUTE)).isEqualTo("c");
    lists.trim("l", 1, 0);
    assertThat(lists.size("l")).isZero();
    assertThat(lists.leftPop("l")).isNull();
    assertThat(lists.leftPop("l", Duration.ofNanos(1))).isNull();
    assertThat(lists.rightPopAndLeftPush("l", "m", MOMENT)).isNull();
  }

  @Test
  void sets() {
    var sets = redis.opsForSet();
    assertThat(sets.add("s", "a", "b", "c", "a")).isEqualTo(3);
    assertThat(sets.add("s")).isZero();
    assertThat(sets.move("s", "c", "t")).isTrue();
    sets.add("t", "b");
    assertThat(sets.members("s")).containsExactlyInAnyOrder("a", "b");
    assertThat(sets.intersect("s", "t")).containsExactly("b");
    assertThat(sets.difference("s", "t")).containsExactly("a");
    assertThat(sets.union("s", "t")).hasSize(3);
    assertThat(sets.remove("s", "a", "z")).isEqualTo(1);
    assertThat(sets.isMember("s", "a")).isFalse();
    assertThat(sets.size("s")).isEqualTo(1);
    assertThat(sets.randomMember("s")).isEqualTo("b");
    assertThat(sets.pop("s")).isEqualTo("b");
    assertThat(sets.pop("s")).isNull();
  }

  @Test
  void sortedSets() {
    var sorted = redis.opsForZSet();
    double infinity = Double.POSITIVE_INFINITY;
    assertThat(sorted.add("z", "a", 1)).isTrue();
    assertThat(sorted.add("z", "a", -1)).isFalse();
    assertThat(sorted.add("z", Set.of(new TypedTuple<>("b", 2), new TypedTuple<>("c", infinity))))
        .isEqualTo(2);
    assertThat(sorted.incrementScore("z", "b", 0.5)).isEqualTo(2.5);
    assertThat(sorted.range("z", 0, -1)).containsExactly("a", "b", "c");
    assertThat(sorted.reverseRange("z", 0, 1)).containsExactly("c", "b");
    assertThat(sorted.rangeWithScores("z", 0, 0)).containsExactly(new TypedTuple<>("a", -1));
    assertThat(sorted.reverseRangeWithScores("z", 0, 0))
        .containsExactly(new TypedTuple<>("c", infinity));
    assertThat(sorted.rangeByScore("z", -infinity, 2.5)).containsExactly("a", "b");
    assertThat(sorted.count("z", 0, infinity)).isEqualTo(2);
    assertThat(sorted.score("z", "b")).isEqualTo(2.5);
    assertThat(sorted.score("z", "x")).isNull();
    assertThat(sorted.rank("z", "c")).isEqualTo(2);
    assertThat(sorted.rank("z", "x")).isNull();
    assertThat(sorted.reverseRank("z", "c")).isZero();
    assertThat(sorted.popMin("z")).isEqualTo(new TypedTuple<>("a", -1));
    assertThat(sorted.popMax("z", MINUTE)).isEqualTo(new TypedTuple<>("c", infinity));
    assertThat(sorted.removeRangeByScore("z", 3, 4)).isZero();
    assertThat(sorted.remove("z", "x")).isZero();
    assertThat(sorted.removeRange("z", 0, 0)).isEqualTo(1);
    assertThat(sorted.size("z")).isZero();
    assertThat(sorted.popMax("z")).isNull();
    assertThat(sorted.popMin("z", MOMENT)).isNull();
  }

  @Test
  void hashes() {
    var hashes = redis.opsForHash();
    hashes.put("h", "a", "1");
    hashes.putAll("h", Map.of("b", "2"));
    assertThat(hashes.putIfAbsent("h", "a", "x")).isFalse();
    assertThat(hashes.increment("h", "a", 2)).isEqualTo(3);
    assertThat(hashes.increment("h", "b", 0.5)).isEqualTo(2.5);
    assertThat(hashes.entries("h")).containsOnly(entry("a", "3"), entry("b", "2.5"));
    assertThat(hashes.multiGet("h", List.of("b", "x"))).containsExactly("2.5", null);
    assertThat(hashes.keys("h")).containsExactly("a", "b");
    assertThat(hashes.values("h")).containsExactly("3", "2.5");
    assertThat(hashes.delete("h", "a", "x")).isEqualTo(1);
    assertThat(hashes.hasKey("h", "a")).isFalse();
    assertThat(hashes.get("h", "b")).isEqualTo("2.5");
    assertThat(hashes.size("h")).isEqualTo(1);
  }

  @Test
  void keys() {
    redis.executePipelined(all -> IntStream.range(0, 3000).forEach(i -> all.set("k" + i, "v")));
    assertThat(redis.keys("k1*")).hasSize(1111);
    assertThat(redis.scan("*").limit(5)).hasSize(5);
    assertThat(redis.getExpire("k1")).isEqualTo(-1);
    assertThat(redis.expire("k1", 2, TimeUnit.HOURS)).isTrue();
    assertThat(redis.getExpire("k1", TimeUnit.MINUTES)).isBetween(110L, 120L);
    assertThat(redis.persist("k1")).isTrue();
    assertThat(redis.expireAt("k1", Instant.now().plusSeconds(100))).isTrue();
    redis.rename("k1", "moved");
    assertThat(redis.hasKey("k1")).isFalse();
    assertThat(redis.getExpire("k1", TimeUnit.MINUTES)).isEqualTo(-2);
    assertThat(redis.delete("moved")).isTrue();
    assertThat(redis.delete(List.of("k1", "k2", "k3"))).isEqualTo(2);
    assertThat(redis.delete(List.of())).isZero();
  }

  @Test
  void badInputIsRefusedBeforeAnythingIsSent() {
    admin.set("k", "kept");
    assertThatThrownBy(() -> redis.opsForValue().set("k", null)).hasMessageContaining("no null");
    assertThatThrownBy(() -> redis.expire("k", Duration.ZERO)).hasMessageContaining("positive");
    assertThatThrownBy(() -> redis.opsForList().leftPop("l", Duration.ZERO))
        .hasMessageContaining("positive");
    assertThatThrownBy(
            () ->
                redis.executePipelined(
                    all -> {
                      all.del("k");
                      all.set("k", null);
                    }))
        .hasMessageContaining("no null");
    assertThatThrownBy(
            () -> redis.executePipelined(all -> all.del("k").toCompletableFuture().join()))
        .hasMessageContaining("not sent until");
    assertThatThrownBy(() -> redis.opsForList().size("k")).hasMessageContaining("WRONGTYPE");
    assertThat(redis.opsForValue().get("k")).isEqualTo("kept");
    assertThat(bean(pool).getDestroyedCount()).isZero();
  }

  @Test
  void serializersForBytesJsonAndTheUsersOwn() {
    byte[] binary = {0, -1, 13, 10};
    var bytes = pool.template(RedisSerializer.byteArray(), RedisSerializer.byteArray());
    bytes.opsForValue().set(binary, binary);
    assertThat(bytes.opsForValue().get(binary.clone())).isEqualTo(binary);

    RedisSerializer<String> text = RedisSerializer.string();
    RedisSerializer<Integer> ids =
        RedisSerializer.of(
            id -> text.serialize("order:" + id),
            key -> Integer.valueOf(text.deserialize(key).substring(6)));
    var orders = pool.template(ids, RedisSerializer.json(Order.class));
    orders.opsForValue().set(7, new Order("tea", 2));
    assertThat(admin.get("order:7")).isEqualTo("{\"count\":2,\"item\":\"tea\"}");
    assertThat(orders.opsForValue().get(7)).isEqualTo(new Order("tea", 2));
    assertThat(orders.executePipelined(all -> all.get(7))).containsExactly(new Order("tea", 2));

    admin.set("order:8", "not JSON");
    assertThatThrownBy(() -> orders.opsForValue().get(8)).isInstanceOf(JsonbException.class);
    assertThatThrownBy(() -> orders.executePipelined(all -> all.get(8)))
        .isInstanceOf(RuntimeException.class);
    assertThatThrownBy(() -> orders.executeTransaction(all -> all.get(8)))
        .isInstanceOf(RuntimeException.class);
    assertThat(orders.executeTransaction(all -> all.get(7))).containsExactly(new Order("tea", 2));
  }

  @Test
  void aCallbacksConnectionIsAlwaysGivenBack() {
    assertThat(redis.<String>execute(commands -> commands.set("k", "v"))).isEqualTo("OK");
    assertThatThrownBy(
            () ->
                redis.execute(
                    commands -> {
                      throw new StackOverflowError();
                    }))
        .isInstanceOf(StackOverflowError.class);
    assertThat(bean(pool).getNumActive()).isZero();
  }

  @Test
  void aPipelineIsOneRoundTripAndEachCommandHasItsOutcome() throws Exception {
    pool = poolBehindRelay("maxTotalPerKey=1", "validateAfterIdleMillis=600000");
    redis = pool.template();
    redis.opsForValue().set("text", "v");
    long before = relay.roundTrips();
    assertThat(
            redis.executePipelined(
                all -> {
                  all.incr("n");
                  all.get("missing");
                  all.get("text");
                }))
        .containsExactly(1L, null, "v");
    assertThat(relay.roundTrips() - before).isEqualTo(1);

    List<RedisFuture<Long>> futures = new ArrayList<>();
    assertThatThrownBy(
            () ->
                redis.executePipelined(
                    all -> futures.addAll(List.of(all.incr("text"), all.incr("n")))))
        .isInstanceOf(RedisCommandExecutionException.class);
    assertThat(futures.get(1).get()).isEqualTo(2);
  }

  @Test
  void aWatchedTransactionRunsOnlyIfNothingChanged() {
    admin.set("n", "1");
    List<Future<String>> writes = new ArrayList<>();
    assertThat(
            redis.executeTransaction(
                List.of("n"),
                (now, later) -> {
                  writes.add(later.set("n", now.get("n") + "0"));
                  admin.set("n", "2");
                }))
        .isEmpty();
    assertThat(writes.get(0)).isCancelled();
    assertThat(
            redis.executeTransaction(
                List.of("n"), (now, later) -> later.set("n", now.get("n") + "0")))
        .contains(List.of("OK"));
    assertThat(admin.get("n")).isEqualTo("20");
  }

  @Test
  void aTransactionsRepliesKeepTheirShapes() {
    admin.rpush("l", "a", "b");
    admin.hset("h", "f", "v");
    assertThat(
            redis.executeTransaction(
                all -> {
                  all.get("missing");
                  all.lrange("l", 0, -1);
                  all.hgetall("h");
                  all.lrange("missing", 0, -1);
                  all.zincrby("z", 1.5, "m");
                  all.hexists("h", "f");
                }))
        .containsExactly(null, List.of("a", "b"), Map.of("f", "v"), List.of(), 1.5, true);
    assertThatThrownBy(() -> redis.executeTransaction(all -> all.incr("l")))
        .hasMessageContaining("WRONGTYPE");
  }

  @Test
  void aRefusedMultiOrCommandRunsNoneOfTheTransaction() {
    for (String rule : List.of("-multi", "-incr")) {
      addUser("limited", ">secret-1", rule);
      var limited = pool("username=limited", "password=secret-1").template();
      List<Future<String>> writes = new ArrayList<>();
      assertThatThrownBy(
              () ->
                  limited.executeTransaction(
                      all -> {
                        writes.add(all.set("k", "v"));
                        all.incr("n");
                      }))
          .hasMessageContaining("NOPERM");
      assertThatThrownBy(writes.get(0)::get).isInstanceOf(ExecutionException.class);
      assertThat(admin.dbsize()).isZero();
    }
  }

  @Test
  void scriptsAreSentOnceAndMayReturnAnything() {
    var add = RedisScript.of("return redis.call('incrby', KEYS[1], ARGV[1])", Long.class);
    admin.scriptFlush();
    admin.configResetstat();
    assertThat(redis.execute(add, List.of("n"), "2")).isEqualTo(2);
    assertThat(redis.execute(add, List.of("n"), "3")).isEqualTo(5);
    assertThat(admin.info("commandstats")).contains("cmdstat_eval:calls=1,");
    assertThat(
            redis.execute(
                RedisScript.of("return {1, 'é', {}, {false, {2}}, 3}", List.class), List.of()))
        .isEqualTo(List.of(1L, "é", List.of(), Arrays.asList(null, List.of(2L)), 3L));
    assertThat(redis.execute(RedisScript.of("return false", Boolean.class), List.of())).isFalse();
    assertThat(redis.execute(RedisScript.of("return true", Boolean.class), List.of())).isTrue();
    assertThatThrownBy(() -> redis.execute(RedisScript.of("return {1}", Long.class), List.of()))
        .hasMessageContaining("returned a List, not a Long");
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Test
  void longAndBlockingPipelinesBorrowAConnection() {
    String large = "x".repeat(3 << 20);
    redis.opsForValue().set("large", large);
    assertThat(redis.executePipelined(all -> all.get("large"))).containsExactly(large);
    assertThat(subPools(pool)).containsExactly("shared");
    assertThat(redis.executePipelined(all -> all.blpop(0.01, "empty"))).hasSize(1);
    assertThat(subPools(pool)).contains("standalone");
    assertThat(
            redis.executePipelined(all -> IntStream.range(0, 10_000).forEach(i -> all.incr("n"))))
        .isEqualTo(LongStream.rangeClosed(1, 10_000).boxed().toList());
    assertThat(redis.executePipelined(all -> {})).isEmpty();
  }

  @Test
  void aPipelineWhoseRepliesAreLostFailsAndRanOnce() {
    for (int length : new int[] {3, 100}) {
      pool = poolBehindRelay("maxTotal=1", "validateAfterIdleMillis=600000");
      Consumer<String> count =
          key ->
              pool.template()
                  .executePipelined(all -> IntStream.range(0, length).forEach(i -> all.incr(key)));
      count.accept("warm");
      relay.existing(Fault.CUT, Direction.TO_CLIENT);
      assertThatThrownBy(() -> count.accept("n" + length)).isInstanceOf(RedisException.class);
      count.accept("after");
      assertThat(Integer.parseInt(admin.get("n" + length))).isBetween(1, length);
    }
  }

  @Test
  void aCallFromTheThreadThatReadsRepliesIsRefusedAndStallsNobody() {
    var redis = pool().template();
    List<CompletionStage<?>> nested = new ArrayList<>();
    redis.executePipelined(
        all -> {
          nested.add(all.get("k").thenRun(() -> redis.opsForValue().set("k", "v")));
          nested.add(all.get("k").thenRun(() -> redis.execute(own -> own.set("k", "v"))));
        });
    for (CompletionStage<?> call : nested) {
      assertThatThrownBy(call.toCompletableFuture()::join).hasMessageContaining("thenApplyAsync");
    }
    assertThat(redis.hasKey("k")).isFalse();
  }
}
