package io.cistern.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.shop.Servers;
import io.cistern.test.Ports;
import io.cistern.test.Programs;
import java.io.File;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;

/** Starts applications in JVMs of their own, which lack some of the libraries. */
class ClassPathTest {
  private static final String UNUSED =
      "hibernate|jpa|session|tomcat|web|servlet|actuator|health|cache|HikariCP|test"
          + "|^opentelemetry|boot-micrometer|micrometer-(core|jakarta)";

  @TempDir Path folder;

  @Test
  void jdbcNeedsNoLibraryOfRedisOrOfMetrics() {
    assertThat(run("lettuce|netty|reactor|spring-data|boot-data|starter-data"))
        .contains("CisternDataSource says 42");
  }

  @Test
  void redisNeedsNoLibraryOfJdbcOrOfMetrics() {
    assertThat(run("(spring|boot|starter)-(jdbc|sql|orm)|h2-|postgresql|mariadb"))
        .contains("CisternRedisConnectionFactory says 42");
  }

  @Test
  void anApplicationThatExcludesSpringBootsPoolsGetsNone() {
    assertThat(
            run(
                "h2-",
                "--spring.autoconfigure.exclude="
                    + "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration,"
                    + "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
                "--spring.data.redis.repositories.enabled=false"))
        .contains("Started")
        .doesNotContain(" says ");
  }

  @Test
  void aWrongKeyIsReportedWithoutAStackTrace() {
    assertThat(run("lettuce", "--cistern.jdbc.pasword=hunter2"))
        .contains("APPLICATION FAILED TO START", "cistern.jdbc.pasword", "Did you mean password?")
        .doesNotContain("hunter2", "\tat ");
  }

  /** Runs the application without the jars whose file names have a pattern in them. */
  private String run(String missing, String... arguments) {
    Pattern left = Pattern.compile(UNUSED + "|" + missing);
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(
                entry -> !entry.endsWith(".jar") || !left.matcher(new File(entry).getName()).find())
            .collect(Collectors.joining(File.pathSeparator));
    Stream<String> command =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            classPath,
            Application.class.getName(),
            "--spring.config.name=none",
            "--spring.sql.init.mode=never",
            "--spring.data.redis.host=" + Ports.HOST,
            "--spring.data.redis.port=" + Servers.REDIS.port());
    return Programs.run(folder, Stream.concat(command, Stream.of(arguments)).toList());
  }

  /** Uses whichever pools it is given. */
  @EnableAutoConfiguration
  static class Application {
    public static void main(String[] arguments) {
      try (ConfigurableApplicationContext context =
          SpringApplication.run(Application.class, arguments)) {
        if (context.containsBean("dataSource")) {
          DataSource pool = context.getBean(DataSource.class);
          say(pool, new JdbcTemplate(pool).queryForObject("select 6 * 7", String.class));
        }
        if (context.containsBean("stringRedisTemplate")) {
          StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
          say(redis.getConnectionFactory(), redis.opsForValue().increment("lone", 42));
        }
      } catch (RuntimeException reported) {
        // Spring Boot has printed the failure, and the test reads that report.
      }
    }

    private static void say(Object pool, Object answer) {
      System.out.println(pool.getClass().getSimpleName() + " says " + answer);
    }
  }
}
