package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Redis;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** With one connection in the pool, the next borrower gets whatever the first one left. */
@SuppressWarnings({"unchecked", "deprecation", "FutureReturnValueIgnored"})
class HandOverTest extends OneServer {
  private CisternRedis pool;

  @BeforeEach
  void startPool() {
    pool = poolBehindRelay("maxTotal=1");
  }

  private void borrow(Consumer<StatefulRedisConnection<String, String>> work) {
    try (StatefulRedisConnection<String, String> connection = pool.getConnection()) {
      work.accept(connection);
    }
  }

  private static void custom(
      RedisCommands<String, String> redis, String name, String... arguments) {
    ProtocolKeyword keyword =
        new ProtocolKeyword() {
          @Override
          public byte[] getBytes() {
            return name.getBytes(StandardCharsets.US_ASCII);
          }

          @Override
          public String toString() {
            return name;
          }
        };
    redis.dispatch(
        keyword,
        new StatusOutput<>(StringCodec.UTF8),
        new CommandArgs<>(StringCodec.UTF8).addValues(arguments));
  }

  private void assertNextCanTransact(Api api) {
    borrow(
        next -> {
          assertThat(api.on(next).set("next", "1")).isEqualTo("OK");
          api.on(next).multi();
          api.on(next).incr("next");
          assertThat(api.on(next).exec().wasDiscarded()).isFalse();
        });
    assertThat(admin.get("next")).isEqualTo("2");
  }

  @Api.Each
  void aBorrowerThatChangedNothingCostsNoRoundTrip(Api api) {
    pool = poolBehindRelay("maxTotal=1", "validateAfterIdleMillis=600000");
    borrow(first -> api.on(first).ping());
    long before = relay.roundTrips();
    for (int i = 0; i < 20; i++) {
      borrow(connection -> api.on(connection).set("k", "v"));
      borrow(connection -> {});
    }
    assertThat(relay.roundTrips() - before).isEqualTo(20);
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Api.Each
  void aFinishedTransactionNeedsNoReset(Api api) {
    borrow(
        first -> {
          api.on(first).watch("k");
          api.on(first).multi();
          api.on(first).set("k", "v");
          api.on(first).exec();
        });
    assertNextCanTransact(api);
    assertThat(bean(pool).getSessionResetCount()).isZero();
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Api.Each
  void theNextIsOnTheConfiguredDatabase(Api api) {
    pool = poolAt(urlOf(relay) + "/2", "maxTotal=1");
    borrow(first -> api.on(first).select(3));
    borrow(next -> assertThat(api.on(next).clientInfo()).contains(" db=2 "));
    borrow(first -> custom(api.on(first), "sElEcT", "4"));
    borrow(next -> assertThat(api.on(next).clientInfo()).contains(" db=2 "));
    assertThat(relay.accepted()).isEqualTo(1);
    assertThat(bean(pool).getSessionResetCount()).isEqualTo(2);
  }

  @Api.Each
  void aSelectThatIsStillOnItsWayIsUndoneToo(Api api) {
    borrow(
        first -> {
          relay.existing(Fault.STALL, Direction.TO_SERVER);
          api.start(first).select(3);
        });
    relay.heal();
    borrow(next -> assertThat(api.on(next).clientInfo()).contains(" db=0 "));
  }

  @Api.Each
  void theNameTrackingAndTimeoutAreRestored(Api api) {
    pool = poolAt(urlOf(relay) + "?clientName=shop&timeout=20s", "maxTotal=1");
    borrow(
        first -> {
          api.on(first).clientSetname("first");
          api.on(first).clientTracking(TrackingArgs.Builder.enabled());
          api.on(first).setTimeout(Duration.ofMillis(1));
          assertThat(first.getTimeout()).hasMillis(1);
        });
    borrow(
        next -> {
          assertThat(next.getTimeout()).hasSeconds(20);
          assertThat(api.on(next).clientInfo()).contains(" name=shop ", " flags=N ");
          assertThat(api.on(next).blpop(0.3, "empty")).isNull();
        });
  }

  @Api.Each
  void anotherLoginOrProtocolIsNotInherited(Api api) {
    addUser("other", ">other-secret");
    borrow(first -> api.on(first).auth("other", "other-secret"));
    borrow(next -> assertThat(api.on(next).aclWhoami()).isEqualTo("default"));
    borrow(first -> custom(api.on(first), "reset"));
    borrow(next -> assertThat(api.on(next).clientInfo()).contains("resp=3"));
    borrow(first -> custom(api.start(first), "hello", "2", "AUTH", "other", "other-secret"));
    borrow(next -> assertThat(api.on(next).clientInfo()).contains("user=default", "resp=3"));
    borrow(first -> custom(api.on(first), "client", "no-evict", "on"));
    borrow(next -> assertThat(api.on(next).clientInfo()).contains(" flags=N "));
  }

  @Api.Each
  void writesOfAnOpenMultiNeverRun(Api api) {
    borrow(
        first -> {
          api.on(first).multi();
          api.on(first).set("queued", "1");
        });
    assertNextCanTransact(api);
    assertThat(relay.accepted()).isEqualTo(1);
    borrow(
        first -> {
          custom(api.on(first), "multi");
          api.on(first).set("queued", "1");
        });
    assertNextCanTransact(api);
    assertThat(admin.get("queued")).isNull();
  }

  @Api.Each
  void anOpenWatchDoesNotAbortTheNextExec(Api api) {
    borrow(first -> api.on(first).watch("watched"));
    admin.set("watched", "changed");
    assertNextCanTransact(api);
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Api.Each
  void aRejectedDiscardCostsTheConnection(Api api) {
    addUser("nodiscard", ">secret-1", "-discard");
    pool = pool("maxTotal=1", "username=nodiscard", "password=secret-1");
    for (boolean tries : new boolean[] {true, false}) {
      borrow(
          first -> {
            api.on(first).multi();
            api.on(first).set("queued", "1");
            if (tries) {
              assertThatThrownBy(() -> api.on(first).discard()).hasMessageContaining("NOPERM");
            }
          });
      assertNextCanTransact(api);
    }
    assertThat(admin.get("queued")).isNull();
  }

  @Api.Each
  void unflushedCommandsNeverRun(Api api) {
    for (boolean turnsItOnAgain : new boolean[] {false, true}) {
      borrow(
          first -> {
            first.setAutoFlushCommands(false);
            api.start(first).set("buffered", "1");
            first.setAutoFlushCommands(turnsItOnAgain);
          });
      borrow(
          next -> {
            assertThat(api.on(next).ping()).isEqualTo("PONG");
            next.flushCommands();
            assertThat(api.on(next).get("buffered")).isNull();
          });
    }
  }

  @Api.Each
  void flushedCommandsRunAndAutoFlushComesBack(Api api) {
    borrow(
        first -> {
          first.setAutoFlushCommands(false);
          api.start(first).set("flushed", "1");
          first.flushCommands();
        });
    borrow(next -> assertThat(api.on(next).get("flushed")).isEqualTo("1"));
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Api.Each
  void aPendingBlpopLosesNoElement(Api api) {
    pool = pool("maxTotal=1");
    borrow(
        first -> {
          api.start(first).blpop(0, "queue");
          untilBlocked(1);
        });
    admin.rpush("queue", "element");
    borrow(next -> assertThat(api.on(next).llen("queue")).isEqualTo(1));
  }

  @Api.Each
  void aTimedOutBlpopLosesNoElementEvenBeforeTheReturn(Api api) {
    pool = pool("maxTotal=1");
    borrow(
        first -> {
          first.setTimeout(Duration.ofMillis(200));
          assertThatThrownBy(() -> api.on(first).blpop(0, "queue"))
              .isInstanceOf(RedisCommandTimeoutException.class);
          admin.rpush("queue", "element");
        });
    borrow(next -> assertThat(api.on(next).llen("queue")).isEqualTo(1));
  }

  @Test
  void aCancelledBlpopLosesNoElement() {
    pool = pool("maxTotal=1");
    List<Function<StatefulRedisConnection<String, String>, Future<?>>> ways =
        List.of(
            connection -> connection.async().blpop(0, "queue"),
            connection -> connection.reactive().blpop(0, "queue").toFuture(),
            connection ->
                connection.commands(RedisReactiveCommands.factory()).blpop(0, "queue").toFuture(),
            connection -> threads.submit(() -> connection.sync().blpop(0, "queue")));
    for (var way : ways) {
      borrow(
          first -> {
            Future<?> pop = way.apply(first);
            untilBlocked(1);
            pop.cancel(true);
            untilBlocked(0);
          });
    }
  }

  @Api.Each
  void aTimedOutCommandsReplyReachesNobodyElse(Api api) {
    admin.set("mine", "first's");
    borrow(
        first -> {
          first.setTimeout(Duration.ofMillis(100));
          relay.existing(Fault.STALL, Direction.TO_CLIENT);
          assertThatThrownBy(() -> api.on(first).get("mine"))
              .isInstanceOf(RedisCommandTimeoutException.class);
        });
    borrow(next -> assertThat(api.on(next).echo("next's")).isEqualTo("next's"));
    relay.heal();
  }

  @Test
  void aReplyStillArrivesAfterTheReturn() throws Exception {
    RedisFuture<Long> reply;
    try (var connection = pool.getConnection()) {
      relay.existing(Fault.STALL, Direction.TO_SERVER);
      reply = connection.async().incr("n");
    }
    assertThat(bean(pool).getNumIdle()).isZero();
    relay.heal();
    assertThat(reply.get(30, TimeUnit.SECONDS)).isEqualTo(1);
    until(() -> bean(pool).getNumIdle() == 1);
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Api.Each
  void theNextGetsNoMessageOfTheFirstsSubscriptions(Api api) {
    List<String> first = new CopyOnWriteArrayList<>();
    List<String> next = new CopyOnWriteArrayList<>();
    try (StatefulRedisPubSubConnection<String, String> connection =
        pool.getConnection(StatefulRedisPubSubConnection.class)) {
      connection.addListener(collector(first));
    }
    try (StatefulRedisPubSubConnection<String, String> connection =
        pool.getConnection(StatefulRedisPubSubConnection.class)) {
      api.on(connection).subscribe("plain");
      api.on(connection).psubscribe("pat*");
      api.on(connection).ssubscribe("shard");
      admin.publish("plain", "for the second");
      api.on(connection).unsubscribe();
    }
    try (StatefulRedisPubSubConnection<String, String> connection =
        pool.getConnection(StatefulRedisPubSubConnection.class)) {
      connection.addListener(collector(next));
      api.on(connection).subscribe("own");
      admin.publish("plain", "stale");
      admin.publish("pattern", "stale");
      admin.spublish("shard", "stale");
      admin.publish("own", "fresh");
      until(() -> next.contains("fresh"));
    }
    assertThat(next).containsExactly("fresh");
    assertThat(first).isEmpty();
  }

  private static RedisPubSubAdapter<String, String> collector(List<String> messages) {
    return new RedisPubSubAdapter<>() {
      @Override
      public void message(String channel, String message) {
        messages.add(message);
      }

      @Override
      public void message(String pattern, String channel, String message) {
        messages.add(message);
      }

      @Override
      public void smessage(String channel, String message) {
        messages.add(message);
      }
    };
  }

  @Api.Each
  void aPushListenerEndsWithItsLease(Api api) {
    List<String> pushes = new CopyOnWriteArrayList<>();
    borrow(first -> first.addListener(push -> pushes.add("first")));
    borrow(
        next -> {
          next.addListener(push -> pushes.add("next"));
          api.on(next).clientTracking(TrackingArgs.Builder.enabled());
          api.on(next).get("k");
          admin.set("k", "changed");
          until(() -> !pushes.isEmpty());
        });
    assertThat(pushes).containsExactly("next");
  }

  @Api.Each
  void clientReplyIsRefused(Api api) {
    borrow(
        first -> {
          assertThatThrownBy(() -> custom(api.on(first), "client", "reply", "skip"))
              .hasMessageContaining("CLIENT REPLY is refused");
          assertThat(api.on(first).echo("a")).isEqualTo("a");
        });
    borrow(next -> assertThat(api.on(next).echo("b")).isEqualTo("b"));
  }

  @Api.Each
  void nothingThatWasKeptWorksAfterTheReturn(Api api) {
    StatefulRedisConnection<String, String> first = pool.getConnection();
    RedisCommands<String, String> kept = api.on(first);
    Mono<String> unsubscribed = first.reactive().set("stale", "1");
    Mono<String> fromFactory = first.commands(RedisReactiveCommands.factory()).set("stale", "1");
    assertThat(kept.getStatefulConnection()).isSameAs(first);
    first.close();
    borrow(
        next -> {
          first.close();
          assertThat(first.isOpen()).isFalse();
          for (Runnable use :
              List.<Runnable>of(
                  () -> kept.set("stale", "1"),
                  unsubscribed::block,
                  fromFactory::block,
                  () -> first.setAutoFlushCommands(false),
                  () -> first.setTimeout(Duration.ofNanos(1)))) {
            assertThatThrownBy(use::run)
                .isInstanceOf(RedisException.class)
                .hasMessageContaining("closed");
          }
          assertThat(bean(pool).getNumActive()).isEqualTo(1);
          assertThat(api.on(next).get("stale")).isNull();
        });
  }

  @Api.Each
  void anIncrWhoseReplyIsLostFailsAndRanOnce(Api api) {
    borrow(
        first -> {
          relay.existing(Fault.CUT, Direction.TO_CLIENT);
          assertThatThrownBy(() -> api.on(first).incr("n")).isInstanceOf(RedisException.class);
          assertThat(first.isOpen()).isFalse();
        });
    borrow(next -> assertThat(api.on(next).get("n")).isEqualTo("1"));
  }

  @Api.Each
  void afterABreakInsideMultiNoWriteRunsOutsideIt(Api api) {
    borrow(
        first -> {
          api.on(first).watch("k");
          api.on(first).multi();
          relay.cut();
          until(() -> !first.isOpen());
          api.on(first).set("k", "outside");
          assertThatThrownBy(() -> api.on(first).exec()).isInstanceOf(RedisException.class);
        });
    borrow(next -> assertThat(api.on(next).get("k")).isNull());
  }

  @Api.Each
  void writesLeaveADemotedMaster(Api api) {
    var other = closing(Redis.start());
    relay.retarget(other.port());
    borrow(first -> api.on(first).set("k", "before"));
    pool.template().opsForValue().set("k", "before");
    relay.retarget(server.port());
    other.cli("replicaof", "127.0.0.1", "" + server.port());
    eventually(() -> pool.template().opsForValue().set("shared", "after"));
    eventually(() -> borrow(next -> api.on(next).set("own", "after")));
    assertThat(admin.exists("shared", "own")).isEqualTo(2);
  }

  @Test
  void aCommandThatWasCancelledBeforeItLeftHoldsNobodyUp() {
    pool = pool("maxTotal=1", "validationQueryTimeout=600");
    borrow(
        first -> {
          first.setAutoFlushCommands(false);
          first.async().set("cancelled", "1").cancel(true);
          first.flushCommands();
        });
    borrow(next -> assertThat(next.sync().get("cancelled")).isNull());
  }

  @Test
  void aChangeThatRacesWithTheReturnIsNotInherited() {
    Duration configured = Duration.ofSeconds(60);
    for (int round = 0; round < 500; round++) {
      StatefulRedisConnection<String, String> first = pool.getConnection();
      AtomicBoolean begun = new AtomicBoolean();
      CompletableFuture<?> changing =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; i < 1_000_000; i++) {
                  first.setTimeout(Duration.ofMillis(1));
                  begun.set(true);
                }
              },
              threads);
      while (!begun.get() && !changing.isDone()) {
        Thread.onSpinWait();
      }
      first.close();
      changing.exceptionally(refused -> null).join();
      borrow(next -> assertThat(next.getTimeout()).isEqualTo(configured));
    }
  }
}
