package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisTemplate;
import io.cistern.test.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("FutureReturnValueIgnored")
class MemoryTest extends OneServer {
  /** Runs in a JVM that has less memory than the large value needs. */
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
    admin.setrange("large", 64 << 20, "x");
    admin.set("small", "mine");
    String output =
        Programs.run(
            folder,
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx48m",
                "-cp",
                System.getProperty("java.class.path"),
                Cramped.class.getName(),
                server.url()));
    // The template's connection is replaced, and a borrowed one is closed.
    assertThat(output.lines().filter(line -> line.startsWith("> ")))
        .as(output)
        .containsExactly("> failed", "> mine", "> failed", "> failed");
  }

  @Test
  void valuesOfAnySizeArriveWholeAndInTheirOrder() throws Exception {
    var redis = pool().template();
    List<Future<?>> all = new ArrayList<>();
    for (int size : List.of(0, 16_383, 16_384, 65_537, 524_288, 524_289, 3_000_000, 13_000_000)) {
      all.add(threads.submit(() -> storeAndRead(redis, size)));
    }
    for (Future<?> each : all) {
      each.get();
    }
  }

  private static void storeAndRead(RedisTemplate<String, String> redis, int size) {
    String key = "k" + size;
    StringBuilder text = new StringBuilder();
    new Random(size).ints(size, ' ', '~').forEach(text::appendCodePoint);
    for (String value : List.of(text.toString(), text + "\u00e9\r\n")) {
      redis.opsForValue().set(key, value);
      assertThat(value.equals(redis.opsForValue().get(key))).as(key).isTrue();
      List<Object> replies =
          redis.executePipelined(
              all -> {
                all.del(key);
                all.append(key, value);
                all.get(key);
              });
      assertThat(value.equals(replies.get(2))).as(key).isTrue();
    }
  }
}
