package io.cistern.servers;

import static io.cistern.servers.Definitions.JDBC;
import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.KeyScope;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.app.ActionServlet;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.app.Sql;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Test;

/** Applications that define pools of their own on the one standalone RAR. */
class DefinitionTest {
  private final AppServer server = AppServer.current();

  @Test
  void twoDeploymentsWithOnePoolNameShareNothingAndLeaveNothing() throws Exception {
    deploy("first", Definitions.First.class);
    deploy("second", Definitions.Second.class);
    try (Pools pools = new Pools()) {
      for (String name : List.of("first", "second", "first")) {
        for (String action : List.of("run", "runInTransaction")) {
          assertThat(
                  Applications.call(
                      name, Jdbc.class, action, JDBC + name, "select current_database()"))
              .isEqualTo(name);
        }
      }
      assertThat(pools.named("own"))
          .filteredOn(name -> name.getKeyProperty("type").equals("Pool"))
          .hasSize(2);

      server.undeploy("first.war");
      soon().until(() -> Backends.sessions("first") == 0);
      assertThat(Applications.call("second", Jdbc.class, "run", JDBC + "second", "select 1"))
          .isEqualTo("1");
      server.undeploy("second.war");
      soon().until(() -> Backends.sessions("second") == 0 && pools.named("own").isEmpty());
    }
  }

  /** Some servers take the factory's word for its transaction support over the annotation's. */
  @Test
  void aFactoryWithoutTransactionSupportNeverAutocommitsInATransaction() throws Exception {
    deploy("unenlisted", Definitions.Unenlisted.class);
    try (Pools pools = new Pools()) {
      Throwable refusal =
          catchThrowable(
              () ->
                  Applications.call(
                      "unenlisted",
                      Jdbc.class,
                      "runAndRollBack",
                      JDBC + "unenlisted",
                      "insert into notes values ('x')"));

      if (refusal != null) {
        assertThat(refusal).hasMessageContainingAll("did not enlist", "XATransaction", "jta=false");
      }
      assertThat(Backends.query("unenlisted", "select count(*) from notes")).isEqualTo("0");
      soon().until(() -> pools.pool("unenlisted").getNumActive() == 0);
    } finally {
      server.undeploy("unenlisted.war");
    }
  }

  /** Some servers make the data source at deployment, and the others at its first use. */
  @Test
  void aDataSourceDefinitionIsRefusedWithTheWayToAConnectionFactory() throws Exception {
    WebArchive war =
        Definitions.add(
                ShrinkWrap.create(WebArchive.class, "twice.war"), Definitions.PooledTwice.class)
            .addClasses(ActionServlet.class, Jdbc.class, Sql.class);
    List<Path> jars =
        Stream.of(CisternDataSource.class, KeyScope.class, PoolMXBean.class, org.h2.Driver.class)
            .map(Archives::jarOf)
            .toList();
    Throwable refusal = catchThrowable(() -> server.deploy(war, jars));
    if (refusal == null) {
      refusal =
          catchThrowable(
              () -> Applications.call("twice", Jdbc.class, "run", JDBC + "twice", "select 1"));
      server.undeploy("twice.war");
    }

    assertThat(refusal).hasStackTraceContaining("and write @ConnectionFactoryDefinition");
    try (Pools pools = new Pools()) {
      assertThat(pools.named("twice")).isEmpty();
    }
  }

  private void deploy(String name, Class<?> definition) throws Exception {
    Backends.createDatabase(name, Note.TABLE);
    server.writeSettings(name, Backends.postgres(name));
    server.deploy(Archives.export(Definitions.add(Applications.war(name), definition)));
  }
}
