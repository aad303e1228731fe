package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.Subscription;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SubscriptionTest extends OneServer {
  private final List<String> heard = Collections.synchronizedList(new ArrayList<>());

  private void hear(String channel, String message) {
    heard.add(channel + ":" + message);
  }

  private void assertHearsAgain(String message) {
    until(
        () -> {
          admin.publish("news", message);
          admin.publish("pattern", message);
          return heard.contains("news:" + message) && heard.contains("pattern:" + message);
        });
  }

  @Test
  void manySubscriptionsShareOneConnectionWhichEndsWithTheLast() {
    CisternRedis pool = pool("maxTotal=2");
    var redis = pool.template();
    List<Subscription> all =
        IntStream.range(0, 30).mapToObj(i -> redis.subscribe("c" + i % 15, this::hear)).toList();
    assertThat(redis.convertAndSend("c3", "twice")).isEqualTo(1);
    until(() -> heard.size() == 2);
    all.get(3).close();
    all.get(3).close();
    redis.convertAndSend("c3", "once");
    until(() -> heard.size() == 3);
    all.get(18).close();
    until(() -> admin.pubsubChannels().size() == 14);
    all.forEach(Subscription::close);
    until(() -> admin.pubsubChannels().isEmpty() && bean(pool).getNumActive() == 0);
    assertThat(heard).containsExactly("c3:twice", "c3:twice", "c3:once");
  }

  @Test
  void messagesComeInOrderToAListenerThatBlocksAndThrows() {
    var redis = pool().template();
    redis.subscribe(
        "c",
        (channel, message) -> {
          redis.opsForList().rightPush("seen", message);
          if (message.equals("7")) {
            throw new IllegalStateException("a listener's own fault");
          }
        });
    List<String> sent = IntStream.range(0, 500).mapToObj(String::valueOf).toList();
    redis.executePipelined(all -> sent.forEach(message -> all.publish("c", message).isDone()));
    until(() -> admin.llen("seen") == 500);
    assertThat(admin.lrange("seen", 0, -1)).isEqualTo(sent);
    assertThat(logged).anyMatch(line -> line.contains("a listener's own fault"));
  }

  @Test
  void subscriptionsSurviveACutASilenceAndAClear() {
    CisternRedis pool = poolBehindRelay("silenceTimeoutMillis=1000");
    pool.template().subscribe("news", this::hear);
    pool.template().subscribeToPattern("pat*", this::hear);
    relay.cut();
    assertHearsAgain("after the cut");
    relay.existing(Fault.SWALLOW, Direction.BOTH);
    assertHearsAgain("after the silence");
    int before = relay.accepted();
    bean(pool).clear();
    until(() -> relay.accepted() > before);
    assertHearsAgain("after the clear");
  }

  @Test
  void neitherItsAgeNorAFullPoolInterruptsASubscription() {
    CisternRedis pool = pool("maxTotal=2", "maxConnLifetimeMillis=200", "leakThresholdMillis=5000");
    pool.template().subscribe("news", this::hear);
    for (int sent = 0; bean(pool).getCreatedCount() < 6 && sent < 100_000; sent++) {
      assertThat(pool.template().convertAndSend("news", "m")).isEqualTo(1);
      assertThat(pool.template().<Long>execute(redis -> redis.publish("news", "m"))).isEqualTo(1);
    }
    assertThat(bean(pool).getCreatedCount()).isGreaterThanOrEqualTo(6);
  }

  @Test
  void aForbiddenChannelIsAnErrorAndHarmsNoOther() {
    addUser("narrow", ">secret-1", "resetchannels", "&news");
    var redis = pool("username=narrow", "password=secret-1").template();
    redis.subscribe("news", this::hear);
    assertThatThrownBy(() -> redis.subscribe("secret", this::hear)).hasMessageContaining("NOPERM");
    admin.publish("news", "still");
    until(() -> heard.contains("news:still"));
  }

  @Test
  void aStuckListenerCostsBoundedMemoryAndStallsNoOther() {
    var redis = pool().template();
    Semaphore gate = new Semaphore(0);
    Subscription stuck =
        redis.subscribe("big", (channel, message) -> gate.acquireUninterruptibly());
    AtomicInteger other = new AtomicInteger();
    redis.subscribe("big", (channel, message) -> other.incrementAndGet());
    String megabyte = "x".repeat(1 << 20);
    for (int sent = 1; sent <= 40; sent++) {
      int expected = sent;
      admin.publish("big", megabyte);
      until(() -> other.get() == expected);
    }
    assertThat(stuck.dropped()).isEqualTo(8);
    gate.release(40);
  }

  @Test
  void aRenewalThatRedisRefusesIsTriedAgain() {
    addUser("fickle", ">secret-1");
    pool("username=fickle", "password=secret-1").template().subscribe("news", this::hear);
    admin.aclLogReset();
    // Redis closes the connection, and refuses the subscription on the next.
    server.cli("acl", "setuser", "fickle", "resetchannels");
    until(() -> !admin.aclLog().isEmpty());
    server.cli("acl", "setuser", "fickle", "allchannels");
    until(() -> admin.publish("news", "again") > 0);
    until(() -> heard.contains("news:again"));
  }
}
