package io.cistern.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the packaged demo as demo.sh does. */
class DemoTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @Test
  void itServesTheGuestbookAndTheConsoleAndStopsCleanly(@TempDir Path folder) throws Exception {
    Path output = folder.resolve("output");
    Path temporary = Files.createDirectory(folder.resolve("tmp"));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder command =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + temporary,
                "-jar",
                "target/demo.jar",
                "target/lib")
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    command.environment().remove("REDIS_URL");
    Process demo = command.start();
    try {
      await()
          .atMost(PATIENCE)
          .until(() -> Files.readString(output).contains("Ctrl-C") || !demo.isAlive());
      String printed = Files.readString(output);
      assertThat(printed).contains("redis-server of the demo's own", "jconsole " + demo.pid());
      HttpRequest.Builder guestbook =
          HttpRequest.newBuilder(URI.create(find("Guestbook +(\\S+)", printed)));
      String login = "admin:" + find("password ([\\w-]+)", printed);
      HttpRequest.Builder pools =
          HttpRequest.newBuilder(URI.create(find("Console +(\\S+)", printed) + "api/pools"))
              .header("X-Cistern-Console", "1")
              .header(
                  "Authorization",
                  "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));

      await()
          .atMost(PATIENCE)
          .untilAsserted(() -> assertThat(get(guestbook)).contains("Hello from visit"));
      assertThat(get(pools)).contains("\"main\"", "\"cache\"");

      List<ProcessHandle> children = demo.children().toList();
      demo.destroy();
      assertThat(demo.waitFor(1, TimeUnit.MINUTES)).isTrue();
      assertThat(Files.readString(output))
          .contains("Stopped.")
          .doesNotContain(
              "While stopping", "The guestbook", "SLF4J", "Exception", "JdbcRuntimeExtension");
      assertThat(children).isNotEmpty().noneMatch(ProcessHandle::isAlive);
      assertThat(temporary).isEmptyDirectory();
    } finally {
      demo.descendants().forEach(ProcessHandle::destroyForcibly);
      demo.destroyForcibly();
    }
  }

  private static String find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().findFirst().orElseThrow().group(1);
  }

  private static String get(HttpRequest.Builder request) throws Exception {
    return HttpClient.newHttpClient()
        .send(request.timeout(PATIENCE).build(), HttpResponse.BodyHandlers.ofString())
        .body();
  }
}
