package io.cistern.servers.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.Applications;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Comparison;
import io.cistern.test.JdbcWork;
import io.cistern.test.MariaDb;
import io.cistern.test.Relay;
import io.cistern.test.TimedLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Cistern through JNDI beside the server's own data source, each on its defaults and on the same
 * driver. The two take turns, and the medians go to target/SERVER/benchmark.md. It runs only when
 * named: {@code mvn verify -Dquick -pl src-test/servers -am -Pwildfly -Dtest=ServerBenchmark}.
 */
class ServerBenchmark {

  private static final int CLIENTS = 8;

  private static AppServer server;
  private static Comparison comparison;

  @BeforeAll
  static void start() throws IOException {
    // In place of the suite's options, which trade speed for a quick start.
    System.setProperty("server.jvmOptions", "-XX:+UseG1GC -Xms768m");
    server = AppServer.current();
    comparison =
        new Comparison(
            Path.of("target", server.profile(), "benchmark.md"),
            "Work on " + server.name(),
            "The server's own");
  }

  @Test
  void jndi() throws Exception {
    String type = "org.h2.jdbcx.JdbcDataSource";
    Map<String, String> h2 = Backends.h2("bench", "username", "sa", "password", "sa");
    server.bindJdbc("bench", h2);
    server.bindJdbc(
        "benchXa",
        Backends.h2("bench", "username", "sa", "password", "sa", "dataSourceClassName", type));
    server.bindServersOwn("own", h2, type, false);
    server.bindServersOwn("ownXa", h2, type, true);
    server.deploy(Archives.export(loops("loops")));

    comparison.add("Borrow and close, ns", "bench", "own", loop("borrow"));
    comparison.add("The same in a transaction, XA, ns", "benchXa", "ownXa", loop("transaction"));
    comparison.add("The same in a transaction, url only, ns", "bench", "own", loop("transaction"));
    comparison.add("`select 1` on H2 in a transaction, XA, ns", "benchXa", "ownXa", loop("query"));
  }

  @Test
  void kindsOfWork() throws Exception {
    Backends.createDatabase("kinds", JdbcWork.SET_UP.toArray(String[]::new));
    server.bindJdbc("kindsPg", Backends.postgres("kinds"));
    server.bindServersOwn(
        "kindsOwn", Backends.postgres("kinds"), "org.postgresql.ds.PGSimpleDataSource", false);
    server.deploy(Archives.export(loops("kinds")));
    for (JdbcWork work : JdbcWork.values()) {
      comparison.add(
          work + ", µs",
          "kindsPg",
          "kindsOwn",
          pool ->
              Double.parseDouble(
                  Applications.call("kinds", Loops.class, "timeWork", work.name(), pool, "60")));
    }
  }

  private static WebArchive loops(String name) {
    return Applications.bare(name).addClasses(Loops.class, JdbcWork.class, TimedLoop.class);
  }

  @Test
  void http() throws Exception {
    Backends.createDatabase(
        "bench",
        "create table notes (name varchar(80) primary key)",
        "insert into notes values ('hello')");
    server.bindJdbc("benchPg", Backends.postgres("bench"));
    server.bindServersOwn(
        "ownPg", Backends.postgres("bench"), "org.postgresql.ds.PGSimpleDataSource", false);
    server.deploy(
        Archives.export(
            Applications.withJpa(
                    Applications.bare("requests"),
                    Map.of("cistern", "jdbc/benchPg", "own", "jdbc/ownPg"))
                .addClasses(Requests.class, TimedLoop.class)));

    warmUp("requests");

    comparison.add(
        "HTTP through JPA to PostgreSQL, " + CLIENTS + " clients, µs",
        "cistern",
        "own",
        unit -> microsPerRequest("requests", unit, CLIENTS));
  }

  @Test
  void distantMariaDb() throws Exception {
    try (MariaDb database = MariaDb.start();
        Relay relay = Relay.to(database.port())) {
      database.execute(
          "create table notes (name varchar(80) primary key)",
          "insert into notes values ('hello')");
      Map<String, String> settings =
          Map.of(
              "url", database.url(relay.port()),
              "username", database.username(),
              "password", database.password(),
              "driverPath", Archives.jarOf(org.mariadb.jdbc.Driver.class).toString());
      server.bindJdbc("benchMaria", settings);
      server.bindServersOwn("ownMaria", settings, "org.mariadb.jdbc.MariaDbDataSource", false);
      server.deploy(
          Archives.export(
              Applications.withJpa(
                      Applications.bare("distant"),
                      Map.of("cistern", "jdbc/benchMaria", "own", "jdbc/ownMaria"),
                      "<property name=\"hibernate.dialect\" value=\"org.hibernate.dialect.MariaDBDialect\"/>",
                      "<property name=\"eclipselink.target-database\" value=\"MySQL\"/>")
                  .addClasses(Requests.class, TimedLoop.class)));
      // The server's code is compiled while the database is still near.
      warmUp("distant");
      relay.delayAnswers(Duration.ofMillis(1));

      comparison.add(
          "JTA through JPA to MariaDB at 1 ms, µs",
          "cistern",
          "own",
          unit ->
              Double.parseDouble(
                  Applications.call("distant", Requests.class, "time", unit, "300")));

      comparison.add(
          "HTTP through JPA to MariaDB at 1 ms, one client, µs",
          "cistern",
          "own",
          unit -> microsPerRequest("distant", unit, 1));
    }
  }

  private static void warmUp(String application) throws Exception {
    for (int round = 0; round < 30; round++) {
      microsPerRequest(application, "cistern", CLIENTS);
      microsPerRequest(application, "own", CLIENTS);
    }
  }

  private static Comparison.Measurement<String> loop(String work) {
    return pool ->
        Double.parseDouble(Applications.call("loops", Loops.class, "time", work, pool, "300"));
  }

  private static double microsPerRequest(String application, String unit, int count)
      throws Exception {
    return Comparison.microsPerRequest(
        count,
        () ->
            assertThat(Applications.call(application, Requests.class, "find", unit))
                .isEqualTo("hello"));
  }
}
