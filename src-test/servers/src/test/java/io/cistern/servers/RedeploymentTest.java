package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.servers.app.Cache;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Redis;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.asset.FileAsset;
import org.jboss.shrinkwrap.api.spec.EnterpriseArchive;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Test;

/** An EAR that brings its own RAR, deployed again and again. */
class RedeploymentTest {
  private static final int ROUNDS = 20;
  private static final String LIBERTY_FACTORIES =
      """
      <connectionFactory jndiName="jdbc/inner">
        <properties.whole.inner.DataSource poolName="inner" configFile="cistern/inner.properties"/>
      </connectionFactory>
      <connectionFactory jndiName="redis/inner">
        <properties.whole.inner.RedisConnectionFactory poolName="inner" configFile="cistern/innerRedis.properties"/>
      </connectionFactory>
      """;

  private final AppServer server = AppServer.current();

  @Test
  void twentyDeploymentsWithTrafficLeaveNothing() throws Exception {
    Backends.createDatabase("redeployed");
    try (Redis redis = Redis.start();
        Pools pools = new Pools()) {
      server.writeSettings("inner", Backends.postgresXa("redeployed"));
      server.writeSettings("innerRedis", Map.of("url", redis.url()));
      Set<Long> threadsBefore = threads(pools).keySet();
      long copiesBefore = copiesOfCistern(pools);
      long poolsBefore = poolsOnTheHeap(pools);

      redeploy(pools);

      soon().until(() -> Backends.sessions("redeployed") == 0);
      soon().until(() -> redis.cli("client", "list").lines().count() == 1);
      soon()
          .untilAsserted(
              () -> {
                Map<Long, String> threads = threads(pools);
                threads.keySet().removeAll(threadsBefore);
                assertThat(threads.values())
                    .noneMatch(
                        name ->
                            name.matches(
                                "(?i).*(lettuce|netty|parallel-|globalEventExecutor|postgres).*"));
              });
      // A leak would keep one for each round. A server's idle threads keep their last few tasks.
      soon()
          .pollInterval(Duration.ofSeconds(1))
          .until(() -> poolsOnTheHeap(pools), left -> left - poolsBefore < ROUNDS / 2);
      // GlassFish keeps every undeployed RAR's class loader among its own event listeners.
      if (!server.name().equals("glassfish")) {
        soon()
            .pollInterval(Duration.ofSeconds(1))
            .until(() -> copiesOfCistern(pools), left -> left - copiesBefore < ROUNDS / 2);
      }
      System.out.println(
          "Copies of Cistern: " + copiesBefore + " before, " + copiesOfCistern(pools) + " after");
    }
  }

  private void redeploy(Pools pools) throws Exception {
    WebArchive war = Applications.bare("whole");
    String jdbc = Definitions.JDBC + "inner";
    String cache = Definitions.REDIS;
    if (server.name().equals("liberty")) {
      // It reads a CDI application's definitions before it has started the EAR's RAR.
      server.bind("inner", LIBERTY_FACTORIES);
      jdbc = "inner";
      cache = "redis/inner";
    } else {
      Definitions.add(war, Definitions.Inner.class);
    }
    Path ear =
        Archives.export(
            ShrinkWrap.create(EnterpriseArchive.class, "whole.ear")
                .addAsModule(new FileAsset(Archives.built("cistern-rar.rar").toFile()), "inner.rar")
                .addAsModule(war));
    for (int round = 1; round <= ROUNDS; round++) {
      server.deploy(ear);
      for (String action : List.of("run", "runInTransaction")) {
        assertThat(Applications.call("whole", Jdbc.class, action, jdbc, "select 1")).isEqualTo("1");
      }
      assertThat(Applications.call("whole", Cache.class, "countTwice", cache, "n"))
          .isEqualTo("" + 2 * round);
      server.undeploy("whole.ear");
      soon().until(() -> pools.named("inner").isEmpty());
    }
  }

  private static Map<Long, String> threads(Pools pools) throws IOException {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(pools.beans, ThreadMXBean.class);
    return Stream.of(threads.getThreadInfo(threads.getAllThreadIds()))
        .filter(Objects::nonNull)
        .collect(Collectors.toMap(ThreadInfo::getThreadId, ThreadInfo::getThreadName));
  }

  /** How many class loaders still have the adapter's class, after a full collection. */
  private static long copiesOfCistern(Pools pools) throws Exception {
    pools.beans.invoke(new ObjectName("java.lang:type=Memory"), "gc", null, null);
    String name = CisternResourceAdapter.class.getName();
    return diagnose(pools, "vmClassHierarchy", name).filter(line -> line.contains(name)).count();
  }

  private static long poolsOnTheHeap(Pools pools) throws Exception {
    return diagnose(pools, "gcClassHistogram")
        .map(line -> line.strip().split(" +", -1))
        .filter(columns -> columns.length > 3 && columns[3].equals(KeyedPool.class.getName()))
        .mapToLong(columns -> Long.parseLong(columns[1]))
        .sum();
  }

  private static Stream<String> diagnose(Pools pools, String command, String... arguments)
      throws Exception {
    ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    return pools
        .beans
        .invoke(
            commands, command, new Object[] {arguments}, new String[] {String[].class.getName()})
        .toString()
        .lines();
  }
}
