package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.RedisCommandInterruptedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An executor that shuts down interrupts its threads wherever they are. */
@SuppressWarnings("FutureReturnValueIgnored")
class InterruptTest extends OneServer {
  enum Pop {
    LIST,
    BLOCKING,
    SET,
    SORTED_SET,
    VALUE;

    void fill() {
      switch (this) {
        case LIST, BLOCKING -> admin.rpush("k", "job");
        case SET -> admin.sadd("k", "job");
        case SORTED_SET -> admin.zadd("k", 1, "job");
        case VALUE -> admin.set("k", "job");
      }
    }

    String from(RedisTemplate<String, String> redis) {
      return switch (this) {
        case LIST -> redis.opsForList().leftPop("k");
        case BLOCKING -> redis.opsForList().leftPop("k", Duration.ofMinutes(1));
        case SET -> redis.opsForSet().pop("k");
        case SORTED_SET -> redis.opsForZSet().popMin("k").value();
        case VALUE -> redis.opsForValue().getAndDelete("k");
      };
    }
  }

  private RedisTemplate<String, String> afterOne(Pop pop) {
    var redis = poolBehindRelay("validateAfterIdleMillis=600000", "maxTotalPerKey=1").template();
    pop.fill();
    assertThat(pop.from(redis)).isEqualTo("job");
    pop.fill();
    return redis;
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptedThreadTakesNothing(Pop pop) {
    var redis = afterOne(pop);
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> pop.from(redis)).isInstanceOf(RedisCommandInterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(redis.hasKey("k")).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void whatWasTakenBeforeAnInterruptIsStillReturned(Pop pop) throws Exception {
    var redis = afterOne(pop);
    relay.existing(Fault.STALL, Direction.TO_CLIENT);
    CompletableFuture<Thread> worker = new CompletableFuture<>();
    Future<String> taken =
        threads.submit(
            () -> {
              worker.complete(Thread.currentThread());
              return pop.from(redis) + ", interrupted: " + Thread.interrupted();
            });
    until(() -> admin.exists("k") == 0);
    worker.get().interrupt();
    relay.heal();
    assertThat(taken.get()).isEqualTo("job, interrupted: true");
  }

  /** Keeps the event loop in a reply's callback until the semaphore is released. */
  private Semaphore holdEventLoop(RedisTemplate<String, String> redis) {
    Semaphore holding = new Semaphore(0);
    Semaphore gate = new Semaphore(0);
    Runnable hold =
        () -> {
          holding.release();
          gate.acquireUninterruptibly();
        };
    threads.submit(() -> redis.executePipelined(all -> all.get("k").thenRun(hold)));
    holding.acquireUninterruptibly();
    return gate;
  }

  @Test
  void anArrayMayBeReusedOnceItsCallHasEnded() {
    CisternRedis pool = pool();
    var values = pool.template(RedisSerializer.string(), RedisSerializer.byteArray()).opsForValue();
    Semaphore gate = holdEventLoop(pool.template());
    byte[] reused = {1};
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> values.set("k", reused))
        .isInstanceOf(RedisCommandInterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
    reused[0] = 2;
    gate.release();
    assertThat(values.get("k")).containsExactly(1);
  }

  @Test
  void aPipelineNeverRunsWithoutItsFirstCommands() {
    var redis = pool().template();
    Semaphore gate = holdEventLoop(redis);
    Thread.currentThread().interrupt();
    assertThatThrownBy(
            () ->
                redis.executePipelined(
                    all -> {
                      all.rpush("list", "first")
                          .whenComplete(
                              (reply, failure) -> {
                                gate.release();
                                CompletableFuture.runAsync(() -> redis.hasKey("k"), threads).join();
                              });
                      all.rpush("list", "second");
                    }))
        .isInstanceOf(RedisCommandInterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(redis.opsForList().range("list", 0, -1)).isEmpty();
  }

  @Test
  void aSerializerThatIsInterruptedCostsNoConnection() {
    CisternRedis pool = pool();
    RedisSerializer<String> interrupted =
        RedisSerializer.of(
            text -> {
              throw new RedisCommandInterruptedException(new InterruptedException());
            },
            bytes -> "");
    assertThatThrownBy(() -> pool.template(interrupted, interrupted).hasKey("k"))
        .isInstanceOf(RedisCommandInterruptedException.class);
    until(() -> bean(pool).getNumIdle() == 1);
  }
}
