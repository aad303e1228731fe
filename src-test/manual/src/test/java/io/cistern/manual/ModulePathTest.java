package io.cistern.manual;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.test.Database;
import io.cistern.test.MariaDb;
import io.cistern.test.Postgres;
import io.cistern.test.Programs;
import io.cistern.test.Redis;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Exports;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the modular application in src/test/modular, with only JSON-B on the class path. */
class ModulePathTest {
  private static final String CISTERN = "pool-mbeans|pool-jca/(core|jdbc|redis)";
  private static final String LETTUCE =
      "io/(lettuce|netty|projectreactor)|org/(reactivestreams|slf4j)|redis/clients";
  private static final String DRIVERS = "com/h2database|org/(postgresql|mariadb)";
  private static final String JSON = "org/eclipse/(yasson|parsson)|jakarta/json";

  @TempDir static Path application;

  @BeforeAll
  static void compile() throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("-p", libraries(CISTERN + "|" + LETTUCE), "-d", "."));
    Project.files("src-test/manual/src/test/modular", ".java")
        .forEach(source -> arguments.add(source.toString()));
    run("javac", arguments);
  }

  @Test
  void onlyTheApiIsExported() {
    Path[] jars =
        Stream.of(libraries(CISTERN).split(File.pathSeparator, -1))
            .map(Path::of)
            .toArray(Path[]::new);
    assertThat(
            ModuleFinder.of(jars).findAll().stream()
                .flatMap(module -> module.descriptor().exports().stream())
                .filter(export -> !export.isQualified())
                .map(Exports::source))
        .containsExactlyInAnyOrder(
            "io.cistern", "io.cistern.mbeans", "io.cistern.jdbc", "io.cistern.redis");
  }

  @Test
  void jdbcPoolWorksOnH2() {
    assertThat(launch("JdbcClient", "jdbc:h2:mem:modular", "sa", "secret"))
        .contains(jdbcReport("H2"));
  }

  @Test
  void jdbcPoolWorksOnPostgres() {
    try (Database database = Postgres.start()) {
      assertThat(launch(database)).contains(jdbcReport("PostgreSQL")).contains("opened: 1");
    }
  }

  /** MariaDB's driver is a named module, which hides the classes behind its interfaces. */
  @Test
  void jdbcPoolWorksOnMariaDb() {
    try (Database database = MariaDb.start()) {
      assertThat(launch(database)).contains(jdbcReport("MariaDB")).contains("opened: 1");
    }
  }

  @Test
  void redisPoolWorks() {
    try (Redis redis = Redis.start()) {
      assertThat(launch("RedisClient", redis.url()))
          .contains(
              "sync: hello",
              "reactive: hello",
              "reflection: true",
              "pipeline: [hello]",
              "message: news",
              "JSON: 7",
              "JMX: Redis, maxTotal 3");
    }
  }

  private static String[] jdbcReport(String product) {
    return new String[] {
      "reflection: " + product, "rows: 1", "JMX: JDBC, maxTotal 3", "recorded: true"
    };
  }

  private static List<String> launch(Database database) {
    return launch("JdbcClient", database.url(), database.username(), database.password());
  }

  private static List<String> launch(String main, String... arguments) {
    String modules = libraries(String.join("|", CISTERN, LETTUCE, DRIVERS));
    List<String> command =
        new ArrayList<>(List.of("-p", modules + File.pathSeparator + application));
    command.addAll(List.of("-cp", libraries(JSON)));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-m", "modular/modular." + main));
    command.addAll(List.of(arguments));
    return run("java", command).lines().toList();
  }

  private static String run(String tool, List<String> arguments) {
    String program = Path.of(System.getProperty("java.home"), "bin", tool).toString();
    return Programs.run(
        application, Stream.concat(Stream.of(program), arguments.stream()).toList());
  }

  /** Picks this test's libraries by folder, which leaves out all that is needed only to compile. */
  private static String libraries(String folders) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> entry.replace(File.separatorChar, '/').matches(".*/(" + folders + ")/.*"))
        .collect(joining(File.pathSeparator));
  }
}
