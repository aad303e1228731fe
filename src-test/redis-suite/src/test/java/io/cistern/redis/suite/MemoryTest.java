package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryTest extends OneServer {
  /** Runs in a JVM that has less direct memory than the large value needs. */
  public static final class Cramped {
    private Cramped() {}

    public static void main(String[] arguments) {
      try (CisternRedis pool = new CisternRedis()) {
        pool.setUrl(arguments[0]);
        var values = pool.template().opsForValue();
        report(values::get);
        try (var connection = pool.getConnection()) {
          report(connection.sync()::get);
        }
      }
    }

    private static void report(UnaryOperator<String> get) {
      for (String key : List.of("large", "small")) {
        try {
          String value = get.apply(key);
          System.out.println("> " + value.substring(0, Math.min(value.length(), 20)));
        } catch (RuntimeException | OutOfMemoryError e) {
          System.out.println("> failed");
        }
      }
    }
  }

  @Test
  void aReplyThatDoesNotFitInMemoryFailsAndReachesNobodyElse(@TempDir Path folder) {
    admin.setrange("large", 48 << 20, "x");
    admin.set("small", "mine");
    String output =
        Programs.run(
            folder,
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:MaxDirectMemorySize=32m",
                "-cp",
                System.getProperty("java.class.path"),
                Cramped.class.getName(),
                server.url()));
    // The template's connection is replaced, and a borrowed one is closed.
    assertThat(output.lines().filter(line -> line.startsWith("> ")))
        .as(output)
        .containsExactly("> failed", "> mine", "> failed", "> failed");
  }
}
