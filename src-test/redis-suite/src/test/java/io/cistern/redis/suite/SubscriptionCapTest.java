package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.KeyScope;
import io.cistern.redis.CisternRedis;
import io.cistern.redis.Subscription;
import io.lettuce.core.RedisConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

/** Subscriptions and blocking commands leave a connection for all other commands. */
class SubscriptionCapTest extends OneServer {
  private CisternRedis poolWithALoginPerTenant(int tenants, String... settings) {
    for (int tenant = 0; tenant < tenants; tenant++) {
      addUser("app-" + tenant, ">secret-1");
    }
    List<String> all = new ArrayList<>(List.of("username=app-{key}", "password=secret-1"));
    all.addAll(List.of(settings));
    return pool(all.toArray(String[]::new));
  }

  private static Subscription subscribe(CisternRedis pool, int tenant) {
    return pool.forKey("" + tenant).template().subscribe("news", (channel, message) -> {});
  }

  @Test
  void tenantsThatDifferOnlyInTheirDatabaseShareOneConnection() {
    CisternRedis pool = poolAt(server.url() + "/{key}", "maxWaitMillis=3000");
    Set<String> heardBy = ConcurrentHashMap.newKeySet();
    for (int tenant = 0; tenant < 12; tenant++) {
      pool.forKey("" + tenant)
          .template()
          .subscribe("news", (channel, message) -> heardBy.add("" + KeyScope.currentKey()));
    }
    assertThat(pool.forKey("3").template().opsForValue().get("k")).isNull();
    assertThat(admin.publish("news", "to all")).isEqualTo(1);
    until(() -> heardBy.size() == 12);
    assertThatThrownBy(() -> pool.forKey("acme").template().subscribe("news", (c, m) -> {}))
        .hasMessageContaining("the database is a number");
  }

  @Test
  void theSubscriptionThatWouldTakeTheLastConnectionIsRefused() {
    CisternRedis pool = poolWithALoginPerTenant(10, "maxWaitMillis=3000");
    Subscription first = subscribe(pool, 0);
    for (int tenant = 1; tenant < 9; tenant++) {
      subscribe(pool, tenant);
    }
    assertThatThrownBy(() -> subscribe(pool, 9))
        .isInstanceOf(RedisConnectionException.class)
        .hasMessageContainingAll("9 for subscriptions", "raise maxTotal");
    assertThat(pool.forKey("9").template().opsForValue().get("k")).isNull();

    subscribe(pool, 8);
    first.close();
    subscribe(pool, 9);
    until(() -> admin.publish("news", "m") == 9);
  }

  @Test
  void subscriptionsAndBlockingCommandsCountTogether() {
    CisternRedis pool = poolWithALoginPerTenant(2, "maxTotal=3", "maxWaitMillis=1000");
    var redis = pool.forKey("0").template();
    subscribe(pool, 0);
    var unused = threads.submit(() -> redis.opsForList().leftPop("queue", Duration.ofMinutes(1)));
    untilBlocked(1);
    assertThatThrownBy(() -> subscribe(pool, 1)).hasMessageContaining("raise maxTotal");
    assertThat(redis.opsForValue().get("k")).isNull();
  }

  private void startPops(CisternRedis pool, int count) {
    var lists = pool.template().opsForList();
    for (int i = 0; i < count; i++) {
      var unused = threads.submit(() -> lists.leftPop("queue", Duration.ofMinutes(1)));
    }
    untilBlocked(count);
  }

  @Test
  void theFirstSubscriptionDoesNotTakeTheLastConnection() {
    CisternRedis pool = pool("maxTotal=3", "maxWaitMillis=1000", "shutdownWaitMillis=0");
    var redis = pool.template();
    startPops(pool, 2);
    assertThatThrownBy(() -> redis.subscribe("news", (channel, message) -> {}))
        .hasMessageContaining("raise maxTotal");
    redis.opsForList().rightPush("queue", "job");
    redis.subscribe("news", (channel, message) -> {});
    assertThat(redis.opsForValue().get("k")).isNull();
  }

  @Test
  void theFirstBlockingCommandDoesNotTakeTheLastConnection() {
    CisternRedis pool = poolWithALoginPerTenant(2, "maxTotal=3");
    subscribe(pool, 0);
    subscribe(pool, 1);
    var lists = pool.forKey("0").template().opsForList();
    assertThatThrownBy(() -> lists.leftPop("queue", Duration.ofMillis(10)))
        .hasMessageContaining("raise maxTotal");
  }

  @Test
  @SuppressWarnings("FutureReturnValueIgnored")
  void transactionsTakeTurnsWithPlainCommandsOnTheLastConnection() {
    CisternRedis pool = pool("maxWaitMillis=3000", "shutdownWaitMillis=0");
    var redis = pool.template();
    startPops(pool, 9);
    var plain =
        threads.submit(
            () -> {
              while (!"3".equals(redis.opsForValue().get("n"))) {
                redis.opsForValue().set("busy", "yes");
              }
            });
    for (long n = 1; n <= 3; n++) {
      admin.del("busy");
      until(() -> admin.exists("busy") == 1);
      assertThat(redis.executeTransaction(all -> all.incr("n"))).containsExactly(n);
    }
    assertThat(plain).succeedsWithin(Duration.ofSeconds(10));
  }

  @Test
  void aPoolThatMayGrowRefusesNoSubscription() {
    CisternRedis pool = poolWithALoginPerTenant(3, "maxTotal=2", "whenExhaustedAction=GROW");
    for (int tenant = 0; tenant < 3; tenant++) {
      subscribe(pool, tenant);
    }
    assertThat(pool.forKey("0").template().opsForValue().get("k")).isNull();
  }
}
