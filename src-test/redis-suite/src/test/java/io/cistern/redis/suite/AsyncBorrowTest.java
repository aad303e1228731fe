package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AsyncBorrowTest extends OneServer {
  @Test
  void oneThreadStartsMoreBorrowsThanThePoolHasConnections() {
    CisternRedis pool = pool("maxTotal=2");
    CompletableFuture<?>[] visits;
    try (var first = pool.getConnection();
        var second = pool.getConnection()) {
      visits =
          Stream.generate(pool::getConnectionAsync)
              .limit(500)
              .map(
                  borrow ->
                      borrow.thenCompose(
                          lent -> lent.async().incr("visits").whenComplete((n, e) -> lent.close())))
              .toArray(CompletableFuture[]::new);
      assertThat(bean(pool).getNumWaiters()).isEqualTo(500);
    }
    CompletableFuture.allOf(visits).join();
    assertThat(admin.get("visits")).isEqualTo("500");
    assertThat(clients()).isEqualTo(2);
  }

  @Test
  void aBorrowThatIsGivenUpTakesNoConnection() {
    CisternRedis pool = pool("maxTotal=1");
    for (int i = 0; i < 200; i++) {
      StatefulRedisConnection<String, String> held = pool.getConnection();
      var next = pool.getConnectionAsync();
      held.close();
      if (!next.cancel(false)) {
        next.join().close();
      }
    }
    until(() -> bean(pool).getNumIdle() == 1 && bean(pool).getNumWaiters() == 0);
  }

  @Test
  void theFutureFailsAsTheBlockingBorrowDoes() {
    CisternRedis pool = pool("maxTotal=1");
    try (var held = pool.getConnection()) {
      pool.setMaxWaitMillis(50L);
      assertThatThrownBy(pool.getConnectionAsync()::join)
          .cause()
          .isInstanceOf(RedisConnectionException.class)
          .hasMessageContaining("timed out");
    }
    pool.close();
    assertThatThrownBy(pool.getConnectionAsync()::join)
        .cause()
        .isInstanceOf(RedisConnectionException.class)
        .hasMessageContaining("closed");
  }
}
