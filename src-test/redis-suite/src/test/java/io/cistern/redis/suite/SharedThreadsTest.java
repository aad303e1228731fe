package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.internal.lettuce.LettuceResources;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The pools and adapters of one class loader share threads, which end with the last user. */
class SharedThreadsTest extends OneServer {
  private static long lastingThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("cistern-(lettuce|housekeeper).*"))
        .count();
  }

  @Test
  void theThreadsDoNotGrowWithThePools() {
    int processors = Math.max(2, Runtime.getRuntime().availableProcessors());
    List<CisternRedis> pools = Stream.generate(this::pool).limit(20L + processors).toList();
    pools.forEach(pool -> pool.template().opsForValue().increment("n"));
    assertThat(lastingThreads()).isLessThanOrEqualTo(2L * processors + 2);

    pools.subList(1, pools.size()).forEach(CisternRedis::close);
    bean(pools.get(0)).clear();
    assertThat(pools.get(0).template().opsForValue().get("n")).isEqualTo("" + pools.size());

    pools.get(0).close();
    until(() -> lastingThreads() == 0);
    assertThat(pool().template().hasKey("n")).isTrue();
  }

  @Test
  @SuppressWarnings("deprecation") // Lettuce's reactive()
  void reactorsTimersRunUntilTheLastAdapterStops() throws Exception {
    FakeJta stopping = new FakeJta(server.url(), new LettuceResources(true));
    Scheduler timers = Schedulers.parallel();
    try (FakeJta other = new FakeJta(server.url(), new LettuceResources(true));
        var connection = other.factory().getConnection()) {
      stopping.factory().template().opsForValue().set("k", "v");
      var late = connection.reactive().get("k").delaySubscription(Duration.ofMillis(500));
      var reply = late.toFuture();
      stopping.close();
      assertThat(reply).succeedsWithin(Duration.ofSeconds(10)).isEqualTo("v");
      assertThat(timers.isDisposed()).isFalse();
    }
    assertThat(timers.isDisposed()).isTrue();
  }
}
