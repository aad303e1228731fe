package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.RedisManagedConnectionFactory;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisTemplate;
import io.cistern.test.Redis;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** A server that supplies another password for the same Redis user. */
class RedisPasswordChangeTest {
  private final FakeServer server = new FakeServer();
  private final CisternResourceAdapter adapter = new CisternResourceAdapter();

  @Test
  void theOldPasswordsPoolClosesUnlessBothPasswordsStayInUse() throws Exception {
    adapter.start(server.context());
    try (Redis redis = Redis.start()) {
      redis.cli("acl", "setuser", "clerk", "on", ">first-1", ">second-2", "~*", "+@all");
      RedisManagedConnectionFactory factory = new RedisManagedConnectionFactory();
      factory.setResourceAdapter(adapter);
      factory.setPoolName("rotated");
      factory.setUrl(redis.url());
      RedisConnectionFactory pool =
          (RedisConnectionFactory) factory.createConnectionFactory(server);

      use(pool, "first-1");
      RedisTemplate<String, String> second = use(pool, "second-2");
      assertThat(
              ManagementFactory.getPlatformMBeanServer()
                  .queryNames(new ObjectName("io.cistern:name=rotated/clerk,*"), null))
          .isNotEmpty()
          .noneMatch(name -> name.getKeyProperty("instance") != null);
      soon()
          .atMost(Duration.ofSeconds(10))
          .until(
              () -> redis.cli("client", "list").lines().filter(c -> c.contains("=clerk")).count(),
              count -> count == 1);

      use(pool, "first-1");
      use(pool, "second-2");
      assertThat(second.opsForValue().get("password")).isEqualTo("second-2");
    } finally {
      adapter.stop();
    }
  }

  private RedisTemplate<String, String> use(RedisConnectionFactory pool, String password) {
    server.supplyLogin("clerk", password);
    RedisTemplate<String, String> template = pool.template();
    template.opsForValue().set("password", password);
    return template;
  }
}
