package io.cistern.servers;

import static io.cistern.servers.Pools.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.cistern.servers.app.Jdbc;
import io.cistern.servers.app.Sql;
import io.cistern.servers.differential.BatchCases;
import io.cistern.servers.differential.Case;
import io.cistern.servers.differential.CaseRunner;
import io.cistern.servers.differential.HandleCases;
import io.cistern.servers.differential.JdbcCases;
import io.cistern.servers.differential.JpaCases;
import io.cistern.servers.differential.LibraryCases;
import io.cistern.servers.differential.QuartzCases;
import io.cistern.servers.differential.SpringCases;
import io.cistern.servers.differential.TransactionCases;
import io.cistern.servers.differential.hibernate.HibernateCases;
import io.cistern.servers.harness.AppServer;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.Comparator;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Runs each {@link Case} on Cistern and on the server's own data source. Cistern must give the
 * case's outcome. The server's own must give the same one, except where the case says that it
 * differs, and the test's output shows each such difference. {@code -Dcases} takes a pattern that
 * chooses among the runs.
 */
@Order(Integer.MAX_VALUE) // It runs last, because it leaves drivers in GlassFish's class path.
class DifferentialTest {
  private static DifferentialSetup setup;
  private static Pools pools;

  /** The details are the stack of a case that threw. */
  private record Outcome(String summary, String details) {}

  @BeforeAll
  static void install() throws Exception {
    setup = new DifferentialSetup();
    pools = new Pools();
    setup.install();
  }

  @AfterAll
  static void remove() throws Exception {
    pools.close();
    setup.remove();
  }

  @TestFactory
  Stream<DynamicTest> cases() {
    return Stream.of(
            HandleCases.class,
            TransactionCases.class,
            JdbcCases.class,
            JpaCases.class,
            HibernateCases.class,
            BatchCases.class,
            SpringCases.class,
            LibraryCases.class,
            QuartzCases.class)
        .flatMap(type -> Stream.of(type.getMethods()).sorted(Comparator.comparing(Method::getName)))
        .filter(method -> method.isAnnotationPresent(Case.class))
        .flatMap(DifferentialTest::runsOf)
        .filter(test -> finds(System.getProperty("cases", ""), test.getDisplayName()));
  }

  @Test
  @EnabledIfSystemProperty(named = "server", matches = "wildfly|glassfish")
  void theBatchRuntimeKeepsItsRecordsWhereTheManualSays() throws Exception {
    Method job = BatchCases.class.getMethod("copyWithConnectionsFromOpen");
    assertThat(run(job, "cistern_postgres").summary()).contains("COMPLETED");
    String completed =
        "select count(*) from %s where batchstatus = 'COMPLETED'"
            .formatted(
                AppServer.current().name().equals("wildfly")
                    ? "job_execution"
                    : "app.executioninstancedata");
    assertThat(
            Applications.call(DifferentialSetup.APPLICATION, Jdbc.class, "run", "jobs", completed))
        .matches("[1-9]\\d*");
  }

  private static Stream<DynamicTest> runsOf(Method method) {
    return DifferentialSetup.KINDS.stream()
        .filter(kind -> finds(method.getAnnotation(Case.class).on(), runName(kind)))
        .map(kind -> dynamicTest(title(method, kind), () -> compare(method, kind)));
  }

  private static void compare(Method method, String kind) throws Exception {
    Case expected = method.getAnnotation(Case.class);
    String right = summary(expected.returns(), expected.stores());
    String title = title(method, kind);
    Outcome own = run(method, "own_" + kind);
    if (expected.changesTheSession() || !own.summary().equals(right)) {
      setup.renewServersOwn(kind);
    }
    Outcome cistern = run(method, "cistern_" + kind);
    if (!own.summary().equals(right) || !cistern.summary().equals(right)) {
      System.out.printf(
          "%s%n  Cistern %s%n  own     %s%n", title, firstLines(cistern), firstLines(own));
    }

    assertThat(cistern.summary()).as("Cistern: %s%n%s", title, cistern.details()).isEqualTo(right);
    soon().alias(title).until(() -> pools.pool("cistern_" + kind).getNumActive() == 0);
    if (kind.equals("postgres") && setup.multiplexes()) {
      Outcome amongRivals = run(method, DifferentialSetup.MULTIPLEXED);
      assertThat(amongRivals.summary())
          .as("Multiplexed: %s%n%s", title, amongRivals.details())
          .isEqualTo(right);
    }
    if (finds(expected.ownDiffers(), runName(kind))) {
      assertThat(own.summary()).as("The server's own: %s", title).isNotEqualTo(right);
    } else {
      assertThat(own.summary())
          .as("The server's own: %s%n%s", title, own.details())
          .isEqualTo(right);
    }
  }

  private static Outcome run(Method method, String dataSource) throws Exception {
    Connection database = setup.database(dataSource);
    boolean postgres = dataSource.contains("postgres");
    // After a DELETE, InnoDB would lock the gaps between the old names.
    Sql.run(database, postgres ? "delete from items" : "truncate items");
    String[] answer =
        Applications.call(
                DifferentialSetup.APPLICATION,
                CaseRunner.class,
                "run",
                method.getDeclaringClass().getName(),
                method.getName(),
                dataSource)
            .split("\n", 2);
    String stored =
        Sql.run(
            database,
            postgres
                ? "select string_agg(name, ' ' order by name) from items"
                : "select group_concat(name order by name separator ' ') from items");
    return new Outcome(
        summary(answer[0], Objects.toString(stored, "")), answer.length > 1 ? answer[1] : "");
  }

  private static String summary(String result, String stored) {
    return "gives " + result + " and stores [" + stored + "]";
  }

  private static String firstLines(Outcome outcome) {
    return outcome.summary() + " " + outcome.details().lines().findFirst().orElse("");
  }

  private static String title(Method method, String kind) {
    return method.getName() + " on " + runName(kind);
  }

  private static String runName(String kind) {
    return AppServer.current().profile() + "/" + kind;
  }

  private static boolean finds(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).find();
  }
}
