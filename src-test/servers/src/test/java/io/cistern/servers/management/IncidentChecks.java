package io.cistern.servers.management;

import static io.cistern.servers.management.Stage.POOL;
import static io.cistern.servers.management.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** What depends on each server's own set-up: the console's threads, its address and its roles. */
abstract class IncidentChecks {
  /** More than the HTTP threads of any of the servers, as they come, on a small machine. */
  private static final int REQUESTS = 80;

  private final Stage stage;

  IncidentChecks(Stage stage) {
    this.stage = stage;
  }

  @Test
  void anAdminResumesAPoolThatEveryHttpThreadWaitsForAndOthersMayNot() throws Exception {
    stage.configure("maxWaitMillis", 300_000);
    stage.admin.operate("suspend", "pool", POOL);
    List<CompletableFuture<HttpResponse<String>>> requests =
        Stream.generate(stage::borrowLater).limit(REQUESTS).toList();
    eventually().until(() -> stage.status(POOL).getInt("numWaiters") >= 5);

    try (Browser browser = new Browser()) {
      browser.open(Users.OUTSIDER);
      assertThat(browser.text("body")).containsAnyOf("Forbidden", "403");
    }
    try (Browser browser = new Browser()) {
      browser.open(Users.MONITOR);
      browser.choosePool(POOL);
      browser.awaitText("#user", "watcher (read-only)");
      assertThat(browser.text("#operations")).isEmpty();
      Object answer =
          browser.driver.executeScript(
              "return import(location.origin + '/cistern-admin/js/api.js')"
                  + ".then(api => api.operate('resume', {pool: 'managed'})).catch(e => e.message)");
      assertThat(answer).isEqualTo("This needs the role cistern-admin");
    }
    try (Browser browser = new Browser()) {
      browser.open(Users.ADMIN);
      browser.choosePool(POOL);
      browser.awaitText("#verdict", "threads are waiting");
      assertThat(requests).noneMatch(CompletableFuture::isDone);
      browser.click("#operations", "Resume");
      browser.awaitText("#outcome", "resumed");
    }
    assertThat(requests).allSatisfy(each -> assertThat(Client.accepted(each.join())).isEmpty());
  }

  @Test
  void theConsolesAddressNeedsNoLastSlash() throws Exception {
    assertThat(stage.admin.statusOf(ConsoleSetUp.address("/cistern-admin"))).isBetween(200, 399);
  }

  @Test
  void theConsoleIsNotOnTheApplicationsPort() throws Exception {
    assertThat(stage.admin.statusOf(stage.server.http("/cistern-admin/"))).isEqualTo(404);
  }

  @Test
  @EnabledIfSystemProperty(
      named = "server",
      matches = "payara",
      disabledReason = "Only Payara has MicroProfile Health as it comes")
  void theServersReadinessEndpointListsThePools() throws Exception {
    assertThat(Client.anonymous().get("/health/ready").body().replaceAll("\\s", ""))
        .contains("\"name\":\"cistern\"", "\"managed\":\"UP\"", "\"broken\":\"DOWN\"")
        .startsWith("{\"status\":\"DOWN\"");
  }
}
