package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Ports;
import io.cistern.test.Relay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.spec.JavaArchive;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Recovery, with the configuration of the set-up files. */
class CrashRecoveryTest {
  private static final List<String> DATABASES = List.of("crash", "crash_one", "crash_two");
  private static final String SCAN_ONCE = "glassfish|payara";
  private static final Pattern RELEASE_FILE =
      Pattern.compile("create the file (\\S+-\\p{XDigit}{8})");

  private static AppServer server;

  /** Leads to the tenants' databases. */
  private static Relay relay;

  @BeforeAll
  static void bind() throws Exception {
    server = AppServer.current();
    relay = Relay.to(Backends.postgres().port());
    for (String database : DATABASES) {
      Backends.createDatabase(database, Note.TABLE);
    }
    Path halting =
        Archives.export(
            ShrinkWrap.create(JavaArchive.class, "halting.jar").addClass(HaltingDataSource.class));
    String driver = Archives.jarOf(org.postgresql.Driver.class) + "," + halting;
    String type = HaltingDataSource.class.getName();
    Map<String, String> settings =
        Backends.postgres("crash", "driverPath", driver, "dataSourceClassName", type);
    server.bindJdbc("crash", settings);
    settings.put("url", Backends.postgres().url(relay.port(), "crash_{key}"));
    settings.put("knownKeys", "one,two");
    settings.put("maxWaitMillis", "2000");
    server.bindJdbc("crashTenants", settings);
    server.deploy(Archives.export(Applications.war("crash").addClass(Crash.class)));
  }

  @AfterAll
  static void undeploy() throws Exception {
    // The pools and their relay stay, since WildFly cannot remove a pool that it has booted with.
    server.undeploy("crash.war");
  }

  @Test
  void branchesOfAPoolAndOfKnownTenantsAreCommittedAfterAHaltThoughADatabaseIsLate()
      throws Exception {
    int logged = haltBetweenPrepareAndCommit();
    if (server.name().matches(SCAN_ONCE)) {
      restartWithoutTenants(
          () -> {
            awaitHold(logged);
            // A server that is stopped while it waits has forgotten nothing.
            server.terminate(Duration.ofSeconds(5));
            server.launch();
            return awaitHold(server.log().length());
          });
    } else {
      server.start();
    }

    soon().atMost(Duration.ofSeconds(150)).until(CrashRecoveryTest::inDoubt, "0"::equals);
    for (String database : DATABASES) {
      assertThat(Backends.query(database, "select name from notes")).isEqualTo("before the crash");
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "server", matches = SCAN_ONCE)
  void theOperatorCanLetRecoveryGoOnWithoutADatabase() throws Exception {
    int logged = haltBetweenPrepareAndCommit();
    restartWithoutTenants(
        () -> {
          Files.createFile(awaitHold(logged));
          return soon().until(CrashRecoveryTest::inDoubt, "2"::equals);
        });

    assertThat(Backends.query("crash", "select name from notes")).isEqualTo("before the crash");
    assertThat(server.log().substring(logged)).contains("Finish its prepared branches by hand");
    for (String database : List.of("crash_one", "crash_two")) {
      String branch = "select gid from pg_prepared_xacts where database = current_database()";
      Backends.query(database, "commit prepared '" + Backends.query(database, branch) + "'");
    }

    // With nothing in the server's log, a database that is down holds nothing up.
    int loggedSince = server.log().length();
    restartWithoutTenants(
        () ->
            soon()
                .until(
                    () -> server.log().substring(loggedSince),
                    log -> log.contains("recovery could not reach")));
    assertThat(server.log().substring(loggedSince)).doesNotContain("Cistern holds");
  }

  /** Returns the length of the server's log. */
  private static int haltBetweenPrepareAndCommit() throws IOException, SQLException {
    for (String database : DATABASES) {
      Backends.query(database, "delete from notes");
    }
    assertThatThrownBy(() -> Applications.call("crash", Crash.class, "insertEverywhereAndHalt"))
        .isInstanceOf(IOException.class);
    assertThat(inDoubt()).isEqualTo("3");
    return server.log().length();
  }

  private static void restartWithoutTenants(Callable<?> meanwhile) throws Exception {
    relay.retarget(Ports.free());
    try {
      server.launch();
      meanwhile.call();
    } finally {
      relay.retarget(Backends.postgres().port());
      server.awaitReady();
    }
  }

  /** Returns the file that the log names for the operator. */
  private static Path awaitHold(int logged) {
    return soon()
        .until(
            () -> RELEASE_FILE.matcher(server.log().substring(logged)).results().findFirst(),
            Optional::isPresent)
        .map(found -> Path.of(found.group(1)))
        .orElseThrow();
  }

  private static String inDoubt() {
    return Backends.postgres()
        .query("select count(*) from pg_prepared_xacts where database like 'crash%'");
  }
}
