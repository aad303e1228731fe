package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.RedisScript;
import io.cistern.redis.RedisTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class JtaTest extends OneServer {
  private FakeJta jta;
  private RedisTemplate<String, String> redis;

  private void begin(String url, String... settings) {
    jta = closing(new FakeJta(url, settings));
    redis = jta.factory().template();
    jta.begin();
  }

  @Test
  void writesAreAppliedTogetherAtCommit() throws Exception {
    admin.set("old", "before");
    admin.configResetstat();
    begin(server.url(), "jta=true");
    redis.opsForValue().set("k", "v");
    redis.opsForHash().put("h", "f", "v");
    assertThat(redis.opsForList().rightPush("l", "e")).isNull();
    assertThat(redis.delete("old")).isNull();
    List<Future<Long>> counted = new ArrayList<>();
    redis.afterCommit(later -> counted.add(later.incr("n")));
    assertThat(redis.opsForValue().get("old")).isEqualTo("before");
    assertThat(admin.dbsize()).isEqualTo(1);
    assertThatThrownBy(counted.get(0)::get).hasMessageContaining("not sent until");
    Thread.currentThread().interrupt();
    jta.end(true);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(admin.keys("*")).containsExactlyInAnyOrder("k", "h", "l", "n");
    assertThat(counted.get(0).get()).isEqualTo(1);
    assertThat(admin.info("commandstats")).contains("cmdstat_exec:calls=1,");
    assertThat(redis.delete("k")).isTrue();
  }

  @Test
  void writesAreDroppedAtRollbackAndRefusedAfterATimeout() {
    begin(server.url(), "jta=true");
    redis.opsForValue().set("k", "v");
    List<Future<Long>> counted = new ArrayList<>();
    redis.afterCommit(later -> counted.add(later.incr("n")));
    jta.timeOut();
    assertThatThrownBy(() -> redis.opsForValue().set("late", "v"))
        .hasMessageContaining("has ended");
    jta.end(false);
    assertThat(counted.get(0)).isCancelled();
    assertThat(admin.dbsize()).isZero();
  }

  @Test
  void aCallThatNeedsItsReplyIsRefusedRatherThanAnsweredFalsely() {
    admin.rpush("l", "e");
    begin(server.url(), "jta=true");
    for (Runnable call :
        List.<Runnable>of(
            () -> redis.opsForValue().increment("n"),
            () -> redis.opsForValue().setIfAbsent("k", "v"),
            () -> redis.opsForList().leftPop("l"),
            () -> redis.opsForList().leftPop("l", Duration.ofSeconds(1)),
            () -> redis.execute(commands -> commands.set("k", "v")),
            () -> redis.executePipelined(all -> all.del("l").isDone()),
            () -> redis.execute(RedisScript.of("return 1", Long.class), List.of()))) {
      assertThatThrownBy(call::run)
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("afterCommit");
    }
    assertThat(redis.immediate().opsForValue().increment("now")).isEqualTo(1);
    jta.end(true);
    assertThat(admin.keys("*")).containsExactlyInAnyOrder("l", "now");
  }

  @Test
  void aFailureAfterTheCommitIsLoggedAndCounted() {
    admin.set("text", "v");
    begin(urlOf(relay), "jta=true", "maxWaitMillis=0");
    redis.opsForList().rightPush("text", "e");
    jta.end(true);
    assertThat(bean(jta.poolName).getFailedAfterCommitCount()).isEqualTo(1);
    jta.begin();
    redis.opsForValue().set("k", "v");
    relay.close();
    jta.end(true);
    assertThat(bean(jta.poolName).getFailedAfterCommitCount()).isEqualTo(2);
    assertThat(logged).filteredOn(line -> line.contains("its Redis writes failed")).hasSize(2);
  }

  @Test
  void eachTenantsWritesGoToItsOwnDatabase() {
    begin(server.url() + "/{key}", "jta=true");
    jta.factory().forKey("1").template().opsForValue().set("k", "one");
    jta.factory().forKey("2").template().opsForValue().set("k", "two");
    jta.end(true);
    assertThat(server.cli("-n", "1", "get", "k") + server.cli("-n", "2", "get", "k"))
        .isEqualTo("onetwo");
  }

  @Test
  void byDefaultTransactionsAreIgnored() {
    begin(server.url());
    assertThat(redis.opsForValue().increment("n")).isEqualTo(1);
    jta.end(false);
    assertThat(admin.get("n")).isEqualTo("1");
  }
}
