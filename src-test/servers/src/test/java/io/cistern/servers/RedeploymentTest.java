package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.ControlAdapter;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.servers.app.Cache;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Redis;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.awaitility.core.ConditionTimeoutException;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.asset.FileAsset;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.jboss.shrinkwrap.api.spec.EnterpriseArchive;
import org.jboss.shrinkwrap.api.spec.JavaArchive;
import org.jboss.shrinkwrap.api.spec.ResourceAdapterArchive;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * An EAR that brings its own RAR, deployed again and again.
 *
 * <p>Servers keep some class loaders whatever an adapter does: that of the deployment for which
 * they made a thread, and that of the latest adapter or pool. So a {@link ControlAdapter}, and a
 * pool of the standalone RAR, go before and after, and take those places. No copy of Cistern may
 * then be left, unless the server has kept every copy of the control as well.
 */
class RedeploymentTest {
  private static final int ROUNDS =
      Integer.getInteger(System.getProperty("server") + ".redeployments", 20);
  private static final int CONTROLS_BEFORE = 3;
  private static final int CONTROLS_AFTER = 2;

  private static final String LIBERTY_FACTORIES =
      """
      <connectionFactory jndiName="jdbc/inner">
        <properties.whole.inner.DataSource poolName="inner" configFile="cistern/inner.properties"/>
      </connectionFactory>
      <connectionFactory jndiName="redis/inner">
        <properties.whole.inner.RedisConnectionFactory poolName="inner" configFile="cistern/innerRedis.properties"/>
      </connectionFactory>
      """;
  private static final String CONTROL_DESCRIPTOR =
      """
      <connector xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.1" metadata-complete="true"
        xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
        xsi:schemaLocation="https://jakarta.ee/xml/ns/jakartaee https://jakarta.ee/xml/ns/jakartaee/connector_2_1.xsd">
        <resourceadapter><resourceadapter-class>%s</resourceadapter-class></resourceadapter>
      </connector>
      """;

  private final AppServer server = AppServer.current();

  /**
   * The control's workers would take all of Liberty's threads, and Liberty adds none while the
   * processors are busy. Threads that never end also keep whatever Cistern leaves on them.
   */
  @BeforeEach
  void fixLibertysThreads() throws Exception {
    if (server.name().equals("liberty")) {
      server.bind("threads", "<executor coreThreads=\"40\" maxThreads=\"40\"/>");
    }
  }

  @AfterEach
  void restoreLibertysThreads() throws Exception {
    if (server.name().equals("liberty")) {
      server.unbind("threads");
    }
  }

  @Test
  void deploymentsWithTrafficLeaveNothing() throws Exception {
    Backends.createDatabase("redeployed");
    try (Redis redis = Redis.start();
        Pools pools = new Pools()) {
      server.writeSettings("inner", Backends.postgresXa("redeployed"));
      server.writeSettings("innerRedis", Map.of("url", redis.url()));
      Heap heap = new Heap(pools.beans);
      // Not PostgreSQL: Liberty's loggers keep the copy of a driver that first asked for them.
      server.writeSettings(
          "bystander",
          Backends.h2("bystander", "dataSourceClassName", "org.h2.jdbcx.JdbcDataSource"));
      Path control = controlEar();
      deployBystander();
      server.undeploy("bystander.war");
      redeploy(control, CONTROLS_BEFORE);
      Set<Long> threads = heap.threads().keySet();
      Held before = Held.by(heap);

      redeployCistern(pools);

      soon().until(() -> Backends.sessions("redeployed") == 0);
      soon().until(() -> redis.cli("client", "list").lines().count() == 1);
      soon()
          .untilAsserted(
              () ->
                  assertThat(heap.threads())
                      .noneSatisfy(
                          (id, name) -> {
                            assertThat(id).isNotIn(threads);
                            assertThat(name)
                                .matches(
                                    "(?i).*(cistern|lettuce|netty|parallel-|globalEventExecutor|postgres).*");
                          }));
      redeploy(control, CONTROLS_AFTER);
      deployBystander();
      try {
        // Long enough for the server's idle threads to end.
        soon()
            .atMost(Duration.ofMinutes(3))
            .pollInterval(Duration.ofSeconds(1))
            .untilAsserted(() -> assertNoMore(Held.by(heap), before));
      } catch (ConditionTimeoutException e) {
        Path dump = Path.of("target", server.profile(), "redeployment.hprof");
        heap.dump(dump);
        throw new AssertionError("The server's heap is in " + dump, e);
      } finally {
        server.undeploy("bystander.war");
      }
    }
  }

  /** The copies of each adapter, and those that have a pool or one of Netty's chunks of 4 MB. */
  private record Held(long cisterns, long controls, int withPools, int withChunks) {
    static Held by(Heap heap) throws Exception {
      heap.collect();
      List<String> inUse = heap.classesInUse();
      return new Held(
          heap.copiesOf(CisternResourceAdapter.class),
          heap.copiesOf(ControlAdapter.class),
          Collections.frequency(inUse, KeyedPool.class.getName()),
          Collections.frequency(inUse, "io.netty.buffer.PoolChunk"));
    }
  }

  private static void assertNoMore(Held now, Held before) {
    long cisterns = now.cisterns() - before.cisterns();
    int controls = CONTROLS_BEFORE + CONTROLS_AFTER;
    String kept =
        "The server keeps %d of %d copies of Cistern, and %d of %d of the control"
            .formatted(cisterns, ROUNDS, now.controls(), controls);
    System.out.println(kept);
    if (now.controls() < controls) {
      assertThat(cisterns).as(kept).isZero();
    }
    // The standalone RAR has pools, which shows that the count works.
    assertThat(now.withPools()).as("copies with pools").isBetween(1, before.withPools());
    assertThat(now.withChunks()).as("copies with chunks").isLessThanOrEqualTo(before.withChunks());
  }

  private void redeployCistern(Pools pools) throws Exception {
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
    Path ear = ear("whole", Archives.built("cistern-rar.rar"), war);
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

  private void redeploy(Path control, int rounds) throws Exception {
    for (int round = 0; round < rounds; round++) {
      server.deploy(control);
      assertThat(Applications.call("control", Jdbc.class, "run", "main", "select 1"))
          .isEqualTo("1");
      server.undeploy("control.ear");
    }
  }

  /** The first XA transaction also has GlassFish and Payara start threads. */
  private void deployBystander() throws Exception {
    server.deploy(
        Archives.export(
            Definitions.add(Applications.war("bystander"), Definitions.Bystander.class)));
    String pool = Definitions.JDBC + "bystander";
    assertThat(Applications.call("bystander", Jdbc.class, "runInTransaction", pool, "select 1"))
        .isEqualTo("1");
  }

  private static Path controlEar() throws Exception {
    ResourceAdapterArchive rar =
        ShrinkWrap.create(ResourceAdapterArchive.class, "control.rar")
            .setResourceAdapterXML(
                new StringAsset(CONTROL_DESCRIPTOR.formatted(ControlAdapter.class.getName())))
            .addAsLibrary(
                ShrinkWrap.create(JavaArchive.class, "control.jar")
                    .addClasses(ControlAdapter.classes()));
    return ear("control", Archives.export(rar), Applications.bare("control"));
  }

  private static Path ear(String name, Path rar, WebArchive war) throws IOException {
    return Archives.export(
        ShrinkWrap.create(EnterpriseArchive.class, name + ".ear")
            .addAsModule(new FileAsset(rar.toFile()), "inner.rar")
            .addAsModule(war));
  }
}
