package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class SharedConnectionTest extends OneServer {
  /** A line that idles goes back to the pool; these tests want the same one afterwards. */
  private CisternRedis trusting(String... settings) {
    List<String> all =
        new ArrayList<>(List.of("validateAfterIdleMillis=600000", "maxTotalPerKey=1"));
    all.addAll(List.of(settings));
    return poolBehindRelay(all.toArray(String[]::new));
  }

  @Test
  void allCallersShareOneConnectionAndGetTheirOwnReplies() throws Exception {
    CisternRedis pool = pool();
    var values = pool.template().opsForValue();
    List<Future<?>> all = new ArrayList<>();
    for (int thread = 0; thread < 32; thread++) {
      String key = "n" + thread;
      all.add(
          threads.submit(
              () -> {
                for (long n = 1; n <= 300; n++) {
                  assertThat(values.increment(key)).isEqualTo(n);
                }
              }));
    }
    for (Future<?> each : all) {
      each.get();
    }
    assertThat(subPools(pool)).containsExactly("shared");
    until(() -> bean(pool).getNumIdle() == clients());
    assertThat(bean(pool).getBorrowedCount()).isLessThan(20);
  }

  @Test
  void clearReplacesItAndFailsNoCommand() throws Exception {
    CisternRedis pool = pool();
    AtomicBoolean stop = new AtomicBoolean();
    Future<Long> counted =
        threads.submit(
            () -> {
              long calls = 0;
              for (; !stop.get(); calls++) {
                pool.template().opsForValue().increment("n");
              }
              return calls;
            });
    for (int round = 1; round <= 10; round++) {
      int expected = round;
      until(() -> counted.isDone() || bean(pool).getCreatedCount() >= expected);
      bean(pool).clear();
    }
    stop.set(true);
    assertThat(String.valueOf(counted.get())).isEqualTo(admin.get("n"));
  }

  @Test
  void aLostReplyIsAnErrorAndTheCommandRanOnce() {
    var values = trusting().template().opsForValue();
    values.get("n");
    relay.existing(Fault.CUT, Direction.TO_CLIENT);
    assertThatThrownBy(() -> values.increment("n")).isInstanceOf(RedisException.class);
    assertThat(values.get("n")).isEqualTo("1");
  }

  @Test
  void itIsReplacedWhenItGoesSilent() {
    var values =
        trusting("silenceTimeoutMillis=1000", "commandTimeoutMillis=600000")
            .template()
            .opsForValue();
    values.get("n");
    relay.existing(Fault.SWALLOW, Direction.TO_CLIENT);
    assertThatThrownBy(() -> values.increment("n"))
        .isInstanceOf(RedisException.class)
        .hasMessageContaining("silent for 1000 ms (silenceTimeoutMillis)");
    assertThat(values.get("n")).isEqualTo("1");
    assertThat(logged).anyMatch(line -> line.contains("silent"));
  }

  @Test
  void itIsReplacedAfterATimeout() {
    var values = trusting("commandTimeoutMillis=1000").template().opsForValue();
    values.get("n");
    relay.existing(Fault.SWALLOW, Direction.TO_CLIENT);
    assertThatThrownBy(() -> values.increment("n"))
        .isInstanceOf(RedisCommandTimeoutException.class);
    assertThat(values.get("n")).isEqualTo("1");
  }

  @Test
  void oneThatWentSilentWhileUnusedFailsNoCommand() {
    CisternRedis pool = poolBehindRelay("validationQueryTimeout=1", "testOnBorrow=true");
    pool.template().hasKey("k");
    until(() -> bean(pool).getNumActive() == 0);
    relay.existing(Fault.SWALLOW, Direction.BOTH);
    assertThat(pool.template().opsForValue().increment("n")).isEqualTo(1);
  }

  @Test
  void itsQueueIsBoundedAndAnInterruptedCommandKeepsItsPlace() throws Exception {
    var values =
        trusting("maxQueuedCommands=3", "silenceTimeoutMillis=600000").template().opsForValue();
    values.get("n");
    relay.existing(Fault.STALL, Direction.TO_CLIENT);
    List<Future<Long>> waiting =
        List.of(
            threads.submit(() -> values.increment("n")),
            threads.submit(() -> values.increment("n")));
    until(() -> "2".equals(admin.get("n")));
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> values.increment("n"))
        .isInstanceOf(RedisCommandInterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThatThrownBy(() -> values.increment("refused")).hasMessageContaining("maxQueuedCommands");
    relay.heal();
    assertThat(waiting.get(0).get() + waiting.get(1).get()).isEqualTo(3);
    assertThat(values.get("refused")).isNull();
  }

  @Test
  void blockingCommandsNeverTakeTheLastConnection() throws Exception {
    CisternRedis pool = pool("maxTotal=3");
    var lists = pool.template().opsForList();
    List<Future<String>> pops = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      pops.add(threads.submit(() -> lists.leftPop("queue", Duration.ofMinutes(10))));
    }
    untilBlocked(2);
    assertThat(lists.rightPushAll("queue", "a", "b", "c", "d", "e")).isEqualTo(5);
    List<String> popped = new ArrayList<>();
    for (Future<String> pop : pops) {
      popped.add(pop.get());
    }
    assertThat(popped).containsExactlyInAnyOrder("a", "b", "c", "d", "e");
  }

  @Test
  void aBlockingCommandMayOutlastTheCommandTimeoutAndAnInterruptLosesNothing() throws Exception {
    var lists = pool("commandTimeoutMillis=300").template().opsForList();
    assertThat(lists.leftPop("queue", Duration.ofMillis(700))).isNull();
    Future<String> pop = threads.submit(() -> lists.leftPop("queue", Duration.ofMinutes(10)));
    untilBlocked(1);
    pop.cancel(true);
    untilBlocked(0);
  }

  @Test
  void itGivesItsPlaceToABorrowerUnderACapOfOne() {
    CisternRedis pool = pool("maxTotal=1");
    for (int i = 0; i < 3; i++) {
      pool.template().opsForValue().increment("n");
      pool.template().execute(redis -> redis.incr("n"));
      until(() -> clients() <= 1);
    }
    assertThat(admin.get("n")).isEqualTo("6");
  }
}
