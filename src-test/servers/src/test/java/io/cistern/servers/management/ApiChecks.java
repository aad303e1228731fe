package io.cistern.servers.management;

import static io.cistern.servers.management.Client.API;
import static io.cistern.servers.management.Stage.ODD;
import static io.cistern.servers.management.Stage.ODD_ID;
import static io.cistern.servers.management.Stage.POOL;
import static io.cistern.servers.management.Stage.TWIN;
import static io.cistern.servers.management.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.json.JsonObject;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The console's server side, without a browser. */
abstract class ApiChecks {
  private static final String PAGE = "/cistern-admin/";

  private final Stage stage;
  private final Client admin;

  ApiChecks(Stage stage) {
    this.stage = stage;
    admin = stage.admin;
  }

  @Test
  void everythingIsClosedToThoseWithoutARole() throws Exception {
    for (String path : List.of(PAGE, PAGE + "js/console.js", API + "pools")) {
      assertThat(Client.anonymous().get(path).statusCode()).isEqualTo(401);
      assertThat(Client.login(Users.ADMIN, "wrong").get(path).statusCode()).isEqualTo(401);
      assertThat(Client.console(Users.OUTSIDER).get(path).statusCode()).isEqualTo(403);
    }
  }

  @Test
  void thePageAndAllThatItLoadsComeFromTheEar() throws Exception {
    Client monitor = Client.login(Users.MONITOR, Users.PASSWORD);
    HttpResponse<String> page = monitor.get(PAGE);
    assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
        .contains("default-src 'self'", "frame-ancestors 'none'");
    List<String> loaded =
        Pattern.compile("(?:src|href)=\"([^\"]+)\"")
            .matcher(Client.accepted(page))
            .results()
            .map(found -> found.group(1))
            .toList();
    assertThat(loaded).anyMatch(file -> file.startsWith("webjars/"));
    Map<String, String> types =
        Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg");
    for (String file : loaded) {
      HttpResponse<String> response = monitor.get(PAGE + file);
      Client.accepted(response);
      assertThat(response.headers().firstValue("Content-Type").orElseThrow())
          .startsWith(types.get(file.substring(file.lastIndexOf('.') + 1)));
    }
  }

  @Test
  void aMonitorReadsButCannotOperate() throws Exception {
    Client monitor = Client.console(Users.MONITOR);
    assertThat(monitor.read("pools")).isNotEmpty();
    assertRefused(monitor.post(API + "suspend", "pool", POOL), 403, "role cistern-admin");
    assertThat(stage.status(POOL).getString("health")).isEqualTo("UP");
  }

  @Test
  void aRequestFromAnotherSiteChangesNothing() throws Exception {
    for (Client foreign :
        List.of(
            Client.login(Users.ADMIN, Users.PASSWORD),
            admin.with("Sec-Fetch-Site", "cross-site"),
            admin.with("Sec-Fetch-Site", "same-site"),
            admin.with("Origin", "http://other.example"),
            admin.with("Origin", "null"))) {
      assertRefused(foreign.post(API + "suspend", "pool", POOL), 403, "own origin");
      assertRefused(foreign.get(API + "pools"), 403, "own origin");
    }
    assertRefused(admin.get(API + "suspend", "pool", POOL), 400, "no GET /api/suspend");
    assertThat(stage.status(POOL).getString("health")).isEqualTo("UP");
    admin
        .with("Origin", "http://" + ConsoleSetUp.address(PAGE).getAuthority())
        .operate("evict", "pool", POOL);
  }

  @Test
  void badInputIsRefusedWithItsCause() throws Exception {
    assertRefused(admin.post(API + "clear"), 400, "pool is missing");
    assertRefused(admin.post(API + "clear", "pool", "*"), 400, "no pool with the id *");
    assertRefused(admin.post(API + "clear", "pool", POOL, "key", "?"), 400, "no live key");
    assertRefused(admin.post(API + "closeConnection", "pool", POOL, "id", "x"), 400, "number");
    assertRefused(configure("maxTotal", "0"), 400, "maxTotal is 0");
    assertRefused(configure("maxTotal", "many"), 400, "maxTotal");
    assertRefused(configure("url", "jdbc:h2:mem:other"), 400, "url cannot change");
    assertThat(stage.status(POOL).getInt("maxTotal")).isEqualTo(2);
  }

  @Test
  void poolsThatShareANameAreSteeredApartAndTheUserIsLogged() throws Exception {
    String done = admin.operate("suspend", "pool", TWIN);
    assertThat(stage.status(TWIN).getString("health")).isEqualTo("SUSPENDED");
    assertThat(stage.status(POOL).getString("health")).isEqualTo("UP");
    eventually().until(stage.server::log, log -> log.contains("By user operator: " + done));
  }

  @Test
  void anyNameMakesTheRoundTrip() throws Exception {
    stage.holdOdd();
    JsonObject held = admin.read("connections", "pool", ODD_ID).get(0);
    assertThat(held.getString("key")).isEqualTo(ODD);
    assertThat(held.getString("holder")).isEqualTo(ODD);
    assertThat(admin.operate("clear", "pool", ODD_ID, "key", ODD)).contains("1 borrowed");
  }

  @Test
  void noSecretCanBeRead() throws Exception {
    assertThat(admin.read("settings", "pool", POOL).toString() + admin.read("pools"))
        .contains("\"password\"", "***")
        .doesNotContain(stage.database.password());
  }

  @Test
  void historyIsKeptWhileNobodyWatches() throws Exception {
    stage.hold("first");
    stage.hold("second");
    eventually()
        .until(
            () -> admin.read("history", "pool", POOL),
            samples ->
                samples.size() > 1 && samples.get(samples.size() - 1).getInt("numActive") == 2);
  }

  private HttpResponse<String> configure(String name, String value) throws Exception {
    return admin.post(API + "configure", "pool", POOL, "name", name, "value", value);
  }

  private static void assertRefused(HttpResponse<String> response, int status, String reason) {
    assertThat(response.body()).contains(reason);
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.headers().firstValue("Content-Type").orElseThrow())
        .startsWith("text/plain");
  }
}
