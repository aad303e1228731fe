package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.RedisFuture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What becomes of a borrower's asynchronous commands when Redis is slow or dies. */
class UnansweredCommandsTest extends OneServer {
  @Test
  void repliesArriveAfterCloseAlthoughTheyTakeLongerThanAResetMay() throws Exception {
    CisternRedis pool = pool("validationQueryTimeout=1");
    List<RedisFuture<Long>> replies;
    try (var connection = pool.getConnection()) {
      server.cli("client", "pause", "2000", "write");
      replies = IntStream.range(0, 1000).mapToObj(i -> connection.async().incr("n")).toList();
    }
    for (int i = 0; i < replies.size(); i++) {
      assertThat(replies.get(i).get()).isEqualTo(i + 1);
    }
    until(() -> bean(pool).getNumActive() == 0);
    assertThat(bean(pool).getDestroyedCount()).isZero();
  }

  @Test
  void theBorrowersOwnTimeoutSaysHowLongItsRepliesMayTake() throws Exception {
    CisternRedis pool = pool("validationQueryTimeout=1", "commandTimeoutMillis=300");
    RedisFuture<Long> reply;
    try (var connection = pool.getConnection()) {
      connection.setTimeout(Duration.ofMinutes(1));
      server.cli("client", "pause", "2200", "write");
      reply = connection.async().incr("n");
    }
    assertThat(reply.get()).isEqualTo(1);
  }

  @Test
  void aReplyThatNeverComesCostsTheConnectionAfterTheCommandTimeout() {
    CisternRedis pool = poolBehindRelay("commandTimeoutMillis=500");
    RedisFuture<Long> reply;
    try (var connection = pool.getConnection()) {
      relay.existing(Fault.SWALLOW, Direction.BOTH);
      reply = connection.async().incr("n");
    }
    until(() -> reply.isDone() && bean(pool).getDestroyedCount() >= 1);
    assertThat(reply.toCompletableFuture()).isCompletedExceptionally();
    relay.cut();
  }

  /** Lettuce compares each command that it could not write with those ahead of it in a queue. */
  @Test
  void tensOfThousandsOfUnansweredCommandsFailAtOnceWhenRedisDies() {
    CisternRedis pool = poolBehindRelay();
    try (var connection = pool.getConnection()) {
      relay.existing(Fault.SWALLOW, Direction.TO_CLIENT);
      CompletableFuture<?>[] replies = new CompletableFuture<?>[60_000];
      for (int i = 0; i < 30_000; i++) {
        replies[i] = connection.async().incr("n").toCompletableFuture();
      }
      until(() -> "30000".equals(admin.get("n")));
      relay.existing(Fault.STALL, Direction.TO_SERVER);
      connection.async().set("fills the socket", "x".repeat(16 << 20)).isDone();
      for (int i = 30_000; i < replies.length; i++) {
        replies[i] = connection.async().incr("n").toCompletableFuture();
      }
      relay.cut();
      assertThat(CompletableFuture.allOf(replies).handle((all, failure) -> failure))
          .succeedsWithin(Duration.ofSeconds(10))
          .isNotNull();
    }
  }
}
