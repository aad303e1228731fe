package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.mbeans.PoolMXBean;
import io.cistern.redis.CisternRedis;
import io.cistern.test.Redis;
import io.lettuce.core.RedisException;
import org.junit.jupiter.api.Test;

/** What the MBean tells an operator about a Redis that is in trouble. */
class RedisHealthTest extends Fixture {
  @Test
  void aPoolWhoseRedisIsDownFromTheStartSaysWhyAndRecoversWithoutABorrower() {
    Redis redis = closing(Redis.start());
    redis.kill();
    CisternRedis pool = poolAt(redis.url(), "maxWaitMillis=200");
    assertThatThrownBy(() -> pool.template().opsForValue().get("a"))
        .isInstanceOf(RedisException.class);

    awaitHealth(bean(pool), "DOWN");
    assertThat(bean(pool).getLastFailure()).contains("Connection refused");
    assertThat(bean(pool).testConnection()).contains("the test failed", "Connection refused");
    redis.restart();
    awaitHealth(bean(pool), "UP");
  }

  @Test
  void anUnusedPoolWithAWrongPasswordIsDown() {
    Redis redis = closing(Redis.start());
    redis.cli("acl", "setuser", "app", "on", ">right", "+@all");
    PoolMXBean bean = bean(poolAt(redis.url(), "username=app", "password=wrong-secret"));
    awaitHealth(bean, "DOWN");
    assertThat(bean.getLastFailure()).contains("WRONGPASS").doesNotContain("wrong-secret");
  }

  @Test
  void aPoolOfManyTenantsAndTypesIsClearedByTenantAndGoesDownAsAWhole() {
    Redis redis = closing(Redis.start());
    CisternRedis pool = poolAt(redis.url() + "/{key}", "maxTotal=20");
    PoolMXBean bean = bean(pool);
    for (int tenant = 0; tenant < 6; tenant++) {
      pool.forKey("" + tenant).getConnection().close();
      pool.forKey("" + tenant).template().opsForValue().get("a");
    }
    eventually(() -> assertThat(bean.listKeys()).hasSize(12).allMatch(key -> key.numIdle() == 1));
    assertThat(bean.clearTenant("5")).contains("closed 2 idle connections");

    redis.kill();
    bean.setMaxWaitMillis(200);
    assertThatThrownBy(() -> pool.forKey("5").template().opsForValue().get("a"))
        .isInstanceOf(RedisException.class);
    awaitHealth(bean, "DOWN");
  }

  private static void awaitHealth(PoolMXBean bean, String health) {
    eventually(() -> assertThat(bean.getHealth()).isEqualTo(health));
  }
}
