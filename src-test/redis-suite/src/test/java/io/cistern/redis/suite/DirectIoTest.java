package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisTemplate;
import io.cistern.test.Ports;
import io.cistern.test.Redis;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Callers who read their own replies, which the event loop lets them do after a run of calls. */
@SuppressWarnings("FutureReturnValueIgnored") // The replies come as a result.
class DirectIoTest extends OneServer {
  private CisternRedis pool;
  private RedisTemplate<String, String> redis;

  private void use(CisternRedis made) {
    pool = made;
    redis = made.template();
    untilDirect();
  }

  /** Returns once a reply has been read on the calling thread. */
  private void untilDirect() {
    until(() -> IntStream.range(0, 100).anyMatch(i -> readsItsOwnReply()));
  }

  private boolean readsItsOwnReply() {
    AtomicReference<Thread> reader = new AtomicReference<>();
    redis.executePipelined(all -> all.ping().thenRun(() -> reader.set(Thread.currentThread())));
    return Thread.currentThread().equals(reader.get());
  }

  /** Starts an INCR whose reply the relay holds back, and returns when Redis has run it. */
  private Future<Long> stalledIncrement() {
    relay.existing(Fault.STALL, Direction.TO_CLIENT);
    Future<Long> count = threads.submit(() -> redis.opsForValue().increment("n"));
    until(() -> admin.exists("n") == 1);
    return count;
  }

  @Test
  void callersGetTheirOwnRepliesWhileTheSocketChangesHands() throws Exception {
    use(pool());
    for (int callers : new int[] {2, 4, 24, 3}) {
      List<Callable<Object>> work = new ArrayList<>();
      for (int i = 0; i < callers; i++) {
        String key = callers + ":" + i;
        work.add(
            () -> {
              for (long count = 1; count <= 1200 / callers; count++) {
                assertThat(redis.opsForValue().increment(key, 7)).isEqualTo(count * 7);
                if (count % 100 == 0) {
                  String large = key.repeat(60_000);
                  redis.opsForValue().set(key + "large", large);
                  assertThat(redis.opsForValue().get(key + "large")).isEqualTo(large);
                }
              }
              return key;
            });
      }
      for (Future<Object> done : threads.invokeAll(work)) {
        done.get();
      }
      untilDirect();
      assertThat(redis.opsForValue().get("2:0large")).isEqualTo("2:0".repeat(60_000));
    }
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
  }

  @Test
  void aSilentServerEndsTheCallAtItsTimeoutAndTheConnectionIsReplaced() {
    use(poolBehindRelay("commandTimeoutMillis=1000"));
    relay.existing(Fault.SWALLOW, Direction.TO_CLIENT);
    assertThatThrownBy(() -> redis.opsForValue().increment("n"))
        .isInstanceOf(RedisCommandTimeoutException.class)
        .hasMessageContaining("1000 ms");
    assertThat(redis.opsForValue().increment("n")).isEqualTo(2);
  }

  @Test
  void anInterruptedCallersReplyReachesNobodyElse() {
    use(poolBehindRelay());
    relay.existing(Fault.STALL, Direction.TO_CLIENT);
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> redis.opsForValue().increment("n"))
        .isInstanceOf(RedisCommandInterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
    relay.heal();
    assertThat(redis.opsForValue().increment("n", 10)).isEqualTo(11);
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Test
  void theOthersGetTheirRepliesWhenTheReaderIsInterrupted() throws Exception {
    use(poolBehindRelay());
    Future<Long> reader = stalledIncrement();
    Future<Long> other = threads.submit(() -> redis.opsForValue().increment("n"));
    until(() -> admin.get("n").equals("2"));
    reader.cancel(true);
    relay.heal();
    assertThat(other.get()).isEqualTo(2);
  }

  @Test
  void aCommandWhoseSocketBreaksFailsAndRanOnce() {
    use(poolBehindRelay());
    relay.existing(Fault.CUT, Direction.TO_CLIENT);
    assertThatThrownBy(() -> redis.opsForValue().increment("n")).isInstanceOf(RedisException.class);
    assertThat(redis.opsForValue().increment("n")).isEqualTo(2);
  }

  @Test
  void aSocketThatTheServerClosedBetweenCallsCostsNoCommand() {
    use(pool());
    IntStream.range(0, 100).forEach(i -> redis.executeTransaction(all -> all.incr("n")));
    untilDirect();
    admin.clientKill(KillArgs.Builder.typeNormal());
    // Starting a program takes long enough for the hang-up to arrive.
    assertThat(server.cli("get", "n")).isEqualTo("100");
    assertThat(redis.opsForValue().increment("n")).isEqualTo(101);
    assertThat(redis.executeTransaction(all -> all.incr("n"))).containsExactly(102L);
  }

  @Test
  void suspendAndClearWaitForTheReplyAndThenCloseTheSocket() throws Exception {
    use(poolBehindRelay());
    Future<Long> count = stalledIncrement();
    bean(pool).suspend();
    bean(pool).clear();
    relay.heal();
    assertThat(count.get()).isEqualTo(1);
    until(() -> clients() == 0);
    bean(pool).resume();
    untilDirect();
  }

  @Test
  void closingThePoolEndsAWait() {
    use(poolBehindRelay("shutdownWaitMillis=0"));
    Future<Long> count = stalledIncrement();
    pool.close();
    assertThatThrownBy(count::get).hasCauseInstanceOf(RedisException.class);
  }

  @Test
  void aDemotedMasterLosesItsConnection() {
    use(pool());
    admin.replicaof(Ports.HOST, closing(Redis.start()).port());
    try {
      assertThatThrownBy(() -> redis.opsForValue().set("k", "v")).hasMessageContaining("READONLY");
    } finally {
      admin.replicaofNoOne();
    }
    redis.opsForValue().set("k", "v");
    assertThat(bean(pool).getCreatedCount()).isEqualTo(2);
  }

  @Test
  void whatIsChainedToAReplyCannotWaitOnItsReader() {
    use(pool());
    List<CompletionStage<?>> nested = new ArrayList<>();
    redis.executePipelined(all -> nested.add(all.ping().thenRun(() -> redis.delete("k"))));
    CompletableFuture<?> call = nested.get(0).toCompletableFuture();
    assertThatThrownBy(call::join).hasMessageContaining("thenApplyAsync");
    assertThat(redis.hasKey("k")).isFalse();
  }

  @Test
  void whatIsChainedToAReplyDoesNotJoinItsReadersTransaction() {
    FakeJta jta = closing(new FakeJta(server.url(), "jta=true"));
    redis = jta.factory().template();
    untilDirect();
    List<CompletionStage<?>> nested = new ArrayList<>();
    redis.executePipelined(
        all -> nested.add(all.ping().thenRun(jta::begin).thenRun(() -> redis.delete("k"))));
    CompletableFuture<?> call = nested.get(0).toCompletableFuture();
    assertThatThrownBy(call::join).hasMessageContaining("thenApplyAsync");
  }
}
