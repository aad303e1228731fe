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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the packaged demo as demo.sh does. */
class DemoTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** Requests have no timeout, since that of a redirected one may end a later one (JDK-8304701). */
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();

  private URI guestbook;
  private URI console;
  private String login;

  @Test
  void itServesTheGuestbookAndTheConsoleAndStopsCleanly(@TempDir Path folder) throws Exception {
    Path output = folder.resolve("output");
    Path temporary = Files.createDirectory(folder.resolve("tmp"));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    int port = Demo.freePort(0);
    ProcessBuilder command =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + temporary,
                "-jar",
                "target/demo.jar",
                "target/lib",
                "" + port)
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
      guestbook = URI.create(find("Guestbook +(\\S+)", printed));
      assertThat(guestbook).hasPort(port);
      console = URI.create(find("Console +(\\S+)", printed));
      login = "admin:" + find("password ([\\w-]+)", printed);

      eventually().untilAsserted(() -> assertThat(get(guestbook)).contains("Hello from visit"));
      assertThat(api("pools", null)).contains("\"main\"", "\"cache\"");
      theGuestbookKeepsSpacesAndAnswersABlankMessage();
      theConsoleAnswersWhileEveryGuestbookThreadWaits();
      theButtonsCauseWhatTheConsoleShows(URI.create(find("Start here +(\\S+)", printed)));
      assertThat(Files.readString(output))
          .doesNotContain("SLF4J", "Exception", "JdbcRuntimeExtension");

      theGuestbookRunsOnWithoutRedis();

      List<ProcessHandle> children = demo.children().toList();
      demo.destroy();
      assertThat(demo.waitFor(1, TimeUnit.MINUTES)).isTrue();
      assertThat(Files.readString(output))
          .contains("Stopped.")
          .doesNotContain("While stopping", "The guestbook");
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

  private void theGuestbookKeepsSpacesAndAnswersABlankMessage() throws Exception {
    post(guestbook, "message=three+++spaces");
    eventually().untilAsserted(() -> assertThat(get(guestbook)).contains("three   spaces"));
    assertThat(post(guestbook, "message=+")).contains("<form", "Please write a message");
  }

  private void theConsoleAnswersWhileEveryGuestbookThreadWaits() throws Exception {
    api("suspend", "pool=main");
    List<CompletableFuture<HttpResponse<String>>> waiting =
        Stream.generate(() -> request(guestbook, "message=waited").build())
            .limit(20)
            .map(request -> HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()))
            .toList();
    // Embedded GlassFish has five HTTP threads.
    eventually().untilAsserted(() -> assertThat(api("pools", null)).contains("\"numWaiters\":5"));
    assertThat(api("resume", "pool=main")).contains("resumed");
    assertThat(waiting).allMatch(response -> response.join().statusCode() == 200);
  }

  private void theButtonsCauseWhatTheConsoleShows(URI page) throws Exception {
    assertThat(post(page, "cause=slow")).contains("The query runs");
    post(page, "cause=leak");
    eventually()
        .untilAsserted(
            () ->
                assertThat(api("connections?pool=main&stacks=true", null))
                    .contains(
                        "select ?, sleep(?)", "RESTING_IN_TRANSACTION", "borrowAndForgetToClose"));
    post(page, "cause=burst");
    eventually().until(() -> api("pools", null).contains("\"numActive\":10"));
  }

  /** A suspended pool keeps its borrowers waiting, as one whose Redis has gone does. */
  private void theGuestbookRunsOnWithoutRedis() throws Exception {
    api("suspend", "pool=cache");
    eventually().until(() -> api("connections?pool=cache", null), all -> !all.contains("SHARED"));
    assertThat(post(guestbook, "message=without+Redis")).contains("without Redis");
  }

  private static ConditionFactory eventually() {
    return await().atMost(PATIENCE);
  }

  private String api(String path, String form) throws Exception {
    return send(
        request(console.resolve("api/" + path), form)
            .header("X-Cistern-Console", "1")
            .header(
                "Authorization",
                "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))));
  }

  private static String get(URI page) throws Exception {
    return send(request(page, null));
  }

  private static String post(URI page, String form) throws Exception {
    return send(request(page, form));
  }

  private static HttpRequest.Builder request(URI uri, String form) {
    HttpRequest.Builder request = HttpRequest.newBuilder(uri);
    return form == null
        ? request
        : request
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(HttpRequest.BodyPublishers.ofString(form));
  }

  private static String send(HttpRequest.Builder request) throws Exception {
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()).body();
  }
}
