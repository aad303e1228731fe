package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.spec.JavaArchive;
import org.junit.jupiter.api.Test;

/** Recovery, with the configuration of the set-up files. */
class CrashRecoveryTest {
  private static final List<String> DATABASES = List.of("crash", "crash_one", "crash_two");

  @Test
  void branchesOfAPoolAndOfKnownTenantsAreCommittedAfterAHalt() throws Exception {
    AppServer server = AppServer.current();
    for (String database : DATABASES) {
      Backends.createDatabase(database, Note.TABLE);
    }
    Path halting =
        Archives.export(
            ShrinkWrap.create(JavaArchive.class, "halting.jar").addClass(HaltingDataSource.class));
    String driver = Archives.jarOf(org.postgresql.Driver.class) + "," + halting;
    String type = HaltingDataSource.class.getName();
    server.bindJdbc(
        "crash", Backends.postgres("crash", "driverPath", driver, "dataSourceClassName", type));
    server.bindJdbc(
        "crashTenants",
        Backends.postgres(
            "crash_{key}",
            "driverPath",
            driver,
            "dataSourceClassName",
            type,
            "knownKeys",
            "one,two"));
    server.deploy(Archives.export(Applications.war("crash").addClass(Crash.class)));

    try {
      assertThatThrownBy(() -> Applications.call("crash", Crash.class, "insertEverywhereAndHalt"))
          .isInstanceOf(IOException.class);
      assertThat(inDoubt()).isEqualTo("3");
    } finally {
      server.start();
    }

    soon().atMost(Duration.ofSeconds(150)).until(CrashRecoveryTest::inDoubt, "0"::equals);
    for (String database : DATABASES) {
      assertThat(Backends.query(database, "select name from notes")).isEqualTo("before the crash");
    }
    server.undeploy("crash.war");
  }

  private static String inDoubt() {
    return Backends.postgres()
        .query("select count(*) from pg_prepared_xacts where database like 'crash%'");
  }
}
