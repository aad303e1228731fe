package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cistern.servers.app.Jdbc;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Relay;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Pools that an administrator binds, changes, tests and removes with the server's own commands. */
class LifeCycleTest {
  private static final String BACKEND = "select pg_backend_pid()";

  private final AppServer server = AppServer.current();

  @BeforeAll
  static void deploy() throws Exception {
    AppServer.current().deploy(Archives.export(Applications.bare("life")));
  }

  @AfterAll
  static void undeploy() throws Exception {
    AppServer.current().undeploy("life.war");
  }

  @Test
  void aRemovedFactoryKeepsNeitherConnectionsNorMBeans() throws Exception {
    Backends.createDatabase("removed");
    server.bindJdbc("removed", Backends.postgres("removed", "minIdle", "2"));
    jdbc("runOnKept", "removed", "select 1");
    assertThat(Backends.sessions("removed")).isPositive();

    server.unbind("removed");
    try (Pools pools = new Pools()) {
      soon().until(() -> pools.named("removed").isEmpty() && Backends.sessions("removed") == 0);
      assertThatThrownBy(() -> jdbc("runOnKept", "removed", "select 1"))
          .hasMessageMatching("(?s).*(SQL\\w*|NameNotFound|Naming)Exception.*");
      assertThat(pools.named("removed")).isEmpty();
    }
  }

  @Test
  void aReconfiguredFactoryGivesItsNameAndNoConnectionToItsSuccessor() throws Exception {
    Backends.createDatabase("changed");
    server.bindJdbc("changed", Backends.postgres("changed"));
    String before = jdbc("run", "changed", BACKEND);

    server.reconfigure("changed", "maxTotal", "3");
    assertThat(jdbc("run", "changed", BACKEND)).isNotEqualTo(before);
    try (Pools pools = new Pools()) {
      assertThat(pools.pool("changed").getMaxTotal()).isEqualTo(3);
      assertThat(pools.named("changed")).noneMatch(name -> name.getKeyProperty("instance") != null);
    }
    soon().until(() -> isGone(before));
  }

  @Test
  void theServersFlushReplacesTheConnectionsAndKeepsThePool() throws Exception {
    Backends.createDatabase("flushed");
    server.bindJdbc("flushed", Backends.postgres("flushed"));
    String before = jdbc("runOnKept", "flushed", BACKEND);

    server.flush("flushed");
    soon().until(() -> isGone(before));
    assertThat(jdbc("runOnKept", "flushed", BACKEND)).isNotEqualTo(before);
    try (Pools pools = new Pools()) {
      assertThat(pools.pool("flushed").getDestroyedCount()).isPositive();
    }
  }

  @Test
  void aDatabaseThatIsDownFailsOnlyThePingAndThePoolFillsWhenItReturns() throws Exception {
    Backends.createDatabase("late");
    try (Relay relay = Relay.to(io.cistern.test.Ports.free());
        Pools pools = new Pools()) {
      String url = Backends.postgres().url(relay.port(), "late");
      server.bindJdbc(
          "late", Backends.postgres("late", "url", url, "minIdle", "3", "maxWaitMillis", "300"));
      assertThatThrownBy(() -> jdbc("run", "late", "select 1"))
          .hasMessageContaining("Pool \"late\"");
      assertThatThrownBy(() -> server.ping("late"));

      relay.retarget(Backends.postgres().port());
      soon().until(() -> pools.pool("late").getNumIdle() >= 3);
      server.ping("late");
      server.unbind("late");
    }
  }

  @Test
  void badSettingsAreLoggedAndFailEachBorrowUntilTheyAreMended() throws Exception {
    server.bindJdbc("broken", Map.of("maxTotal", "2"));
    assertThatThrownBy(() -> jdbc("run", "broken", "select 1"))
        .hasMessageContainingAll("Pool \"broken\"", "url");
    soon().until(() -> server.log().matches("(?s).*Pool \"broken\"[^\n]*url.*"));

    server.writeSettings("broken", Backends.h2("mended"));
    assertThat(jdbc("run", "broken", "select 1")).isEqualTo("1");
  }

  private static boolean isGone(String backend) {
    return Backends.postgres().query("select 1 from pg_stat_activity where pid = " + backend)
        == null;
  }

  /** Liberty restarts an application when one of its factories changes. */
  private static String jdbc(String action, String... arguments) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .pollInSameThread()
        .ignoreExceptionsMatching(e -> e.toString().matches("(?s).*?\\(GET \\S+\\) (404|503)\n.*"))
        .until(() -> Applications.call("life", Jdbc.class, action, arguments), Objects::nonNull);
  }
}
