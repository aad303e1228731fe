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

  @Test
  void aPoolThatMayGrowRefusesNoSubscription() {
    CisternRedis pool = poolWithALoginPerTenant(3, "maxTotal=2", "whenExhaustedAction=GROW");
    for (int tenant = 0; tenant < 3; tenant++) {
      subscribe(pool, tenant);
    }
    assertThat(pool.forKey("0").template().opsForValue().get("k")).isNull();
  }
}
