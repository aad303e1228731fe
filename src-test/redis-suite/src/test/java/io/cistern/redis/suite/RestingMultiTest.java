package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisTemplate;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.AbstractRedisAsyncCommands;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisException;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A connection that has served a run of the template's transactions, and rests in a MULTI. */
@SuppressWarnings("FutureReturnValueIgnored") // The replies come as a result.
class RestingMultiTest extends OneServer {
  private CisternRedis pool;
  private RedisTemplate<String, String> redis;

  private void open(String... settings) {
    pool = poolBehindRelay(settings);
    redis = pool.template();
    rest();
  }

  /** The run is long enough for the borrower to read its own replies too. */
  private void rest() {
    until(
        () -> {
          IntStream.range(0, 50).forEach(i -> count());
          return admin.clientList().contains(" multi=0 ");
        });
    admin.del("n");
  }

  private List<Object> count() {
    return redis.executeTransaction(all -> all.incr("n"));
  }

  @Test
  void aTransactionTakesOneRoundTrip() {
    open("validateAfterIdleMillis=600000");
    long before = relay.roundTrips();
    assertThat(count()).containsExactly(1L);
    assertThat(relay.roundTrips() - before).isEqualTo(1);
  }

  @Test
  void noOtherBorrowerFindsTheMulti() throws Exception {
    open("maxTotal=1");
    assertThat(redis.<Long>execute(own -> own.incr("n"))).isEqualTo(1);
    rest();
    try (var lent = pool.getConnectionAsync().toCompletableFuture().get()) {
      assertThat(lent.async().incr("n").get()).isEqualTo(1);
    }
    rest();
    assertThat(redis.executePipelined(all -> IntStream.range(0, 40).forEach(i -> all.incr("n"))))
        .startsWith(1L)
        .endsWith(40L);
    rest();
    assertThat(redis.executeTransaction(List.of("n"), (now, later) -> admin.incr("n"))).isEmpty();
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
  }

  @Test
  void aBorrowerOnTheEventLoopDoesNotPassTheEndOfTheMulti() throws Exception {
    open("maxTotal=1");
    var provider = pool.getRedisClient().getResources().eventLoopGroupProvider();
    EventLoopGroup loops = provider.allocate(Transports.eventLoopGroupClass());
    provider.release(loops, 0, 0, TimeUnit.SECONDS); // The pool keeps them running.
    for (EventExecutor loop : loops) {
      rest();
      CompletionStage<Long> count =
          loop.submit(
                  () ->
                      pool.getConnectionAsync()
                          .thenCompose(
                              lent -> lent.async().incr("n").whenComplete((n, e) -> lent.close())))
              .get();
      assertThat(count.toCompletableFuture().get()).isEqualTo(1);
    }
  }

  @Test
  void aValidationAddsNothingToTheNextTransaction() {
    open("maxTotal=1", "validateAfterIdleMillis=200");
    admin.configResetstat();
    until(
        () -> {
          long idleUntil = System.nanoTime() + 300_000_000;
          until(() -> System.nanoTime() > idleUntil);
          assertThat(count()).singleElement().isInstanceOf(Long.class);
          return admin.info("commandstats").contains("cmdstat_ping");
        });
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
  }

  @Test
  void whatATransactionChangesIsUndone() {
    open("maxTotal=1");
    redis.executeTransaction(all -> ((AbstractRedisAsyncCommands<String, String>) all).select(3));
    assertThat(count()).containsExactly(1L);
    assertThat(admin.get("n")).isEqualTo("1");
  }

  @Test
  void aMultiThatIsRefusedOnlyLaterRunsNoCommand() {
    addUser("limited", ">secret-1");
    open("username=limited", "password=secret-1", "validateAfterIdleMillis=600000");
    server.cli("acl", "setuser", "limited", "-multi");
    assertThat(count()).containsExactly(1L);
    assertThatThrownBy(this::count).hasMessageContaining("NOPERM");
    assertThat(admin.get("n")).isEqualTo("1");
  }

  @Test
  void aTransactionWhoseReplyIsLostFailsAndRanOnce() {
    open("commandTimeoutMillis=1000", "validateAfterIdleMillis=600000");
    for (Fault fault : List.of(Fault.CUT, Fault.SWALLOW)) {
      relay.existing(fault, Direction.TO_CLIENT);
      assertThatThrownBy(this::count).isInstanceOf(RedisException.class);
      assertThat(count()).containsExactly(2L);
      rest();
    }
  }

  @Test
  void anInterruptedTransactionLeavesACleanConnection() throws Exception {
    open("maxTotal=1", "validateAfterIdleMillis=600000");
    relay.existing(Fault.STALL, Direction.TO_CLIENT);
    Thread caller = Thread.currentThread();
    Future<?> interrupter =
        threads.submit(
            () -> {
              until(() -> admin.exists("n") == 1);
              caller.interrupt();
            });
    assertThatThrownBy(this::count).isInstanceOf(RedisCommandInterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
    interrupter.get();
    relay.heal();
    assertThat(redis.<Long>execute(own -> own.incr("n"))).isEqualTo(2);
  }
}
