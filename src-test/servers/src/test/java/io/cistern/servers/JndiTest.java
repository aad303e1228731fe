package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.app.Cache;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Backends;
import org.jboss.arquillian.container.test.api.Deployment;
import org.jboss.arquillian.junit5.container.annotation.ArquillianTest;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Test;

/** The main job: look a pool up, use it, and steer it over JMX from another process. */
@ArquillianTest
class JndiTest {
  @Deployment(testable = false)
  static WebArchive application() {
    return Applications.war("jndi");
  }

  @Test
  void aPoolThatIsLookedUpRunsSql() throws Exception {
    assertThat(jdbc("run", "main", "select 6 * 7")).isEqualTo("42");
  }

  @Test
  void anInjectedPoolRunsSql() throws Exception {
    assertThat(Applications.call("jndi", Injected.class, "query", "select 6 * 7")).isEqualTo("42");
  }

  @Test
  void repeatedLookupsShareOnePool() throws Exception {
    try (Pools pools = new Pools()) {
      jdbc("run", "main", "select 1");
      long before = pools.pool("main").getBorrowedCount();
      for (int i = 0; i < 5; i++) {
        jdbc("run", "main", "select 1");
      }
      assertThat(pools.pool("main").getBorrowedCount()).isEqualTo(before + 5);
      assertThat(pools.named("main")).noneMatch(name -> name.getKeyProperty("instance") != null);
    }
  }

  @Test
  void countsFollowBorrowsAndEvictAndClearTakeEffect() throws Exception {
    AppServer.current()
        .bindJdbc(
            "watched",
            Backends.h2("watched", "minIdle", "0", "timeBetweenEvictionRunsMillis", "-1"));
    try (Pools pools = new Pools()) {
      PoolMXBean pool = pools.pool("watched");
      for (int held = 1; held <= 3; held++) {
        jdbc("hold", "watched");
        assertThat(pool.getNumActive()).isEqualTo(held);
      }
      assertThat(
              pools.beans.getAttribute(ObjectNames.subPool("watched", 1, "default"), "NumActive"))
          .isEqualTo(3);
      jdbc("release");
      assertThat(pool.getNumActive()).isEqualTo(2);
      assertThat(pool.getNumIdle()).isPositive();

      pool.setMinEvictableIdleTimeMillis(1);
      soon().until(() -> !pool.evict().isEmpty() && pool.getNumIdle() == 0);
      assertThat(pool.getNumActive()).isEqualTo(2);

      jdbc("release");
      assertThat(pool.getNumIdle()).isEqualTo(1);
      pool.clear();
      assertThat(pool.getNumIdle()).isZero();
      jdbc("release");
      soon().until(() -> pool.getNumTotal() == 0);
    }
  }

  @Test
  void redisIsReachedThroughTheTemplateAndThroughConnections() throws Exception {
    assertThat(Applications.call("jndi", Cache.class, "countTwice", "redis/cache", "jndi"))
        .isEqualTo("2");
    assertThat(Backends.redis().cli("get", "jndi")).isEqualTo("2");
    try (Pools pools = new Pools()) {
      assertThat(pools.pool("cache").getKind()).isEqualTo("Redis");
      assertThat(pools.named("cache"))
          .anyMatch(name -> "SubPool".equals(name.getKeyProperty("type")));
    }
  }

  private static String jdbc(String action, String... arguments) throws Exception {
    return Applications.call("jndi", Jdbc.class, action, arguments);
  }
}
