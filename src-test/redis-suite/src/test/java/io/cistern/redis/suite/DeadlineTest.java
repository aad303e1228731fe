package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** A call that waits for several things in turn has one maxWaitMillis for them all. */
class DeadlineTest extends OneServer {
  private static final Duration MAX_WAIT = Duration.ofSeconds(4);
  private static final Duration MOST_OF_IT = Duration.ofSeconds(3);

  private static Duration since(long nanos) {
    return Duration.ofNanos(System.nanoTime() - nanos);
  }

  private CisternRedis poolOf(int maxTotal) {
    return pool(
        "maxTotal=" + maxTotal, "maxWaitMillis=" + MAX_WAIT.toMillis(), "shutdownWaitMillis=0");
  }

  private static void untilMostOfTheWaitHasPassed() {
    long began = System.nanoTime();
    until(() -> since(began).compareTo(MOST_OF_IT) > 0);
  }

  private Future<Duration> timeToFail(Runnable call) {
    return threads.submit(
        () -> {
          long began = System.nanoTime();
          assertThatThrownBy(call::run).isInstanceOf(RedisConnectionException.class);
          return since(began);
        });
  }

  @Test
  void theWaitForASeatCountsTowardsABlockingCommandsBorrow() throws Exception {
    CisternRedis pool = poolOf(2);
    var lists = pool.template().opsForList();
    closing(pool.getConnection(StatefulRedisPubSubConnection.class, StringCodec.UTF8));
    Future<String> seated = threads.submit(() -> lists.leftPop("queue", Duration.ofMinutes(1)));
    untilBlocked(1);
    Future<Duration> next = timeToFail(() -> lists.leftPop("queue", Duration.ofSeconds(1)));
    untilMostOfTheWaitHasPassed();
    // The seat becomes free, and the connection does not.
    Future<? extends AutoCloseable> ahead = threads.submit(() -> pool.getConnection());
    until(() -> bean(pool).getNumWaiters() == 1);
    admin.rpush("queue", "element");
    assertThat(seated.get()).isEqualTo("element");
    closing(ahead.get());
    assertThat(next.get()).isLessThan(MAX_WAIT.plus(MOST_OF_IT));
  }

  @Test
  void aCallerOfTheTemplateWaitsItsOwnTimeAndNotAnEarlierCallers() throws Exception {
    CisternRedis pool = poolOf(1);
    closing(pool.getConnection());
    Future<Duration> early = timeToFail(() -> pool.template().hasKey("k"));
    untilMostOfTheWaitHasPassed();
    List<Future<Duration>> late =
        List.of(
            timeToFail(() -> pool.template().hasKey("k")),
            timeToFail(() -> pool.template().hasKey("k")));
    for (Future<Duration> each : List.of(early, late.get(0), late.get(1))) {
      assertThat(each.get()).isBetween(MOST_OF_IT, MAX_WAIT.plus(MOST_OF_IT));
    }
  }
}
