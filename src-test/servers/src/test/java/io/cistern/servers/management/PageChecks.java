package io.cistern.servers.management;

import static io.cistern.servers.management.Stage.ODD;
import static io.cistern.servers.management.Stage.ODD_ID;
import static io.cistern.servers.management.Stage.POOL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.cistern.test.Ports;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The console as an operator meets it, in a real browser. */
abstract class PageChecks {
  private static Browser browser;

  private final Stage stage;

  PageChecks(Stage stage) {
    this.stage = stage;
  }

  @BeforeAll
  static void startBrowser() {
    browser = new Browser();
  }

  @BeforeEach
  void logIn() {
    browser.driver.get("about:blank");
    browser.errors();
    browser.open(Users.ADMIN);
  }

  @AfterAll
  static void stopBrowser() {
    browser.close();
  }

  @Test
  void anOperatorFindsWhyThePoolIsFullAndFreesIt() throws Exception {
    stage.configure("maxWaitMillis", 300_000);
    stage.hold("nightly-report");
    stage.awaitActive(POOL, 1);
    Stage.eventually()
        .until(
            () -> stage.admin.read("connections", "pool", POOL).get(0).getInt("heldMillis") > 1000);
    stage.hold("checkout-1");
    stage.awaitActive(POOL, 2);
    stage.hold("checkout-2");

    browser.choosePool(POOL);
    browser.awaitText("#verdict", "full, with 2 connections borrowed. 1 thread is waiting.");
    browser.awaitText("#verdict", "“nightly-report” has held one for");
    browser.awaitText(
        "#connections-chart .u-legend", text -> text.matches("(?s)Borrowed\\W*2\\b.*"));
    browser.click("#connections", "Stack");
    browser.awaitText("#dialog", "holdUntilInterrupted");
    browser.click("#dialog", "Done");
    browser.click("#connections", "Close");
    browser.awaitText("#dialog", "its holder's work fails");
    browser.click("#dialog", "Close connection");

    browser.awaitText("#outcome", "closed connection");
    browser.awaitText("#connections", "checkout-2");
    assertThat(browser.text("#connections")).doesNotContain("nightly-report");
    browser.click("#tabs", "Statistics");
    browser.awaitText("#closed", "Taken from its holder");
    assertThat(browser.errors()).isEmpty();
  }

  @Test
  void whatDisturbsUsersHappensOnlyOnceConfirmed() throws Exception {
    browser.choosePool(POOL);
    browser.click("#operations", "Suspend");
    browser.awaitText("#dialog", "Suspend pool “managed”?");
    browser.click("#dialog", "Cancel");
    browser.click("#operations", "Test");
    browser.awaitText("#outcome", "the test succeeded");
    assertThat(stage.status(POOL).getString("health")).isEqualTo("UP");

    browser.click("#operations", "Suspend");
    browser.click("#dialog", "Suspend");
    browser.awaitText("#verdict", "The pool is suspended");
    browser.click("#operations", "Resume");
    browser.awaitText("#outcome", "resumed");
    assertThat(stage.status(POOL).getString("health")).isEqualTo("UP");
  }

  @Test
  void aSettingChangesLiveAndABadValueIsExplained() throws Exception {
    browser.choosePool(POOL);
    browser.click("#tabs", "Settings");
    browser.awaitText("#settings", "maxTotal");
    browser.type("#settings input", "cap on connections over all keys");
    changeFirstSetting("0");
    browser.awaitText("#outcome.bad", "maxTotal is 0");
    changeFirstSetting("-1");
    browser.awaitText("#outcome", "lifts the cap");
    browser.awaitText("#settings", "-1");
    changeFirstSetting("7");
    browser.awaitText("#pools", "0 of 7");
    assertThat(stage.status(POOL).getInt("maxTotal")).isEqualTo(7);
  }

  @Test
  void namesStayText() throws Exception {
    stage.holdOdd();
    browser.choosePool(ODD_ID);
    browser.awaitText("#connections", ODD + " Borrowed " + ODD);
    browser.click("#connections", "Stack");
    browser.awaitText("#dialog-title", ODD);
    browser.click("#dialog", "Done");
    browser.click("#tabs", "Keys");
    browser.click("#keys", "Clear");
    browser.awaitText("#dialog-title", "key “" + ODD + "”");
    browser.click("#dialog", "Clear");
    browser.awaitText("#outcome", "1 borrowed connection");
    assertThat(browser.all("img")).as("only the logo").hasSize(1);
    assertThat(browser.driver.getTitle()).isEqualTo("Cistern");
    assertThat(browser.errors()).isEmpty();
  }

  @Test
  void aThousandKeysArePagedAndSearchedWithTheBusyOneFirst() throws Exception {
    stage.tell("start", "pool", "tenants");
    try {
      assertThat(stage.tell("tenants", "pool", "tenants", "count", "999")).isEmpty();
      stage.tell("hold", "pool", "tenants", "key", "tenant-777", "thread", "busy");
      browser.choosePool("tenants");
      browser.click("#tabs", "Keys");
      browser.awaitText("#keys .finder", "1–25 of 1,000");
      browser.awaitText("#keys tbody td", "tenant-777");
      assertThat(browser.all("#keys tbody tr")).hasSize(25);
      browser.click("#keys .finder", "Next");
      browser.awaitText("#keys .finder", "26–50 of 1,000");
      browser.type("#keys input", "tenant-998");
      browser.awaitText("#keys tbody td", "tenant-998");
      browser.click("#keys tbody", "Test");
      browser.awaitText("#outcome", "key \"tenant-998\": the test succeeded");
    } finally {
      stage.tell("release");
      stage.tell("stop", "pool", "tenants");
    }
    browser.awaitText("#pools", text -> !text.contains("tenants"));
  }

  @Test
  void aCloseThatIsConfirmedAfterItsHolderHasLeftIsRefused() throws Exception {
    stage.configure("maxTotal", 1);
    stage.hold("first-holder");
    stage.awaitActive(POOL, 1);
    browser.choosePool(POOL);
    browser.awaitText("#connections", "first-holder");
    browser.click("#connections", "Close");
    browser.awaitText("#dialog", "Thread “first-holder” has held it");

    stage.tell("release");
    stage.awaitActive(POOL, 0);
    stage.hold("next-holder");
    stage.awaitActive(POOL, 1);
    browser.click("#dialog", "Close connection");

    browser.awaitText("#outcome.bad", "Thread \"next-holder\" holds it now");
    assertThat(stage.status(POOL).getInt("numActive")).isEqualTo(1);
  }

  @Test
  void aTestOfADatabaseThatIsAwayIsRedAndCountsNoTimeout() throws Exception {
    long timeouts = stage.status(POOL).getInt("timeoutCount");
    browser.choosePool(POOL);
    stage.database.kill();
    try {
      browser.click("#operations", "Test");
      browser.awaitText("#outcome.bad", "the test failed");
      browser.awaitText("#verdict.bad", "No connection can be had");
    } finally {
      stage.database.restart();
    }
    browser.awaitText("#verdict.good", "idle");
    assertThat(stage.status(POOL).getInt("timeoutCount")).isEqualTo(timeouts);
  }

  @Test
  void aPoolThatCannotStartShowsItsErrorAndAMissingPoolNoOther() {
    browser.choosePool(Stage.BROKEN);
    browser.awaitText("#verdict.bad", "maxTotl");
    assertThat(browser.text("#operations")).isEmpty();

    browser.driver.executeScript("location.hash = 'pool=gone'");
    browser.awaitText("#missing", "There is no pool “gone”");
    assertThat(browser.text("#pool")).isEmpty();
  }

  @Test
  void theFocusReturnsAfterADialogEvenIfItsButtonIsReplaced() {
    browser.choosePool(POOL);
    browser.click("#operations", "Suspend");
    browser.click("#dialog", "Cancel");
    browser.awaitText(":focus", "Suspend"::equals);
    browser.click("#operations", "Suspend");
    browser.click("#dialog", "Suspend");
    browser.awaitText(":focus", "Resume"::equals);
  }

  @Test
  void onAPhoneNoCountAndNoButtonIsOffTheScreen() throws Exception {
    stage.hold("holder");
    browser.driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 375, "height", 700, "deviceScaleFactor", 1, "mobile", true));
    try {
      browser.choosePool(POOL);
      browser.awaitText("#connections", "holder");
      Object beyond =
          browser.driver.executeScript(
              "return [...document.querySelectorAll('.scroller td, button')]"
                  + ".filter(each => each.getBoundingClientRect().right > 375)"
                  + ".map(each => each.textContent)");
      assertThat(beyond).isEqualTo(List.of());
    } finally {
      browser.driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    }
  }

  @Test
  void aPageOfAnotherOriginCannotUseTheOperatorsLogin() throws Exception {
    browser.choosePool(POOL);
    byte[] page =
        """
        <!DOCTYPE html>
        <form method="post" action="%s"><input name="pool" value="managed"><button>Send</button></form>
        """
            .formatted(ConsoleSetUp.address(Client.API + "suspend"))
            .getBytes(UTF_8);
    HttpServer other =
        HttpServer.create(new InetSocketAddress(InetAddress.getAllByName(Ports.HOST)[0], 0), 0);
    other.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().set("Content-Type", "text/html");
          exchange.sendResponseHeaders(200, page.length);
          exchange.getResponseBody().write(page);
          exchange.close();
        });
    other.start();
    try {
      browser.driver.get("http://" + Ports.HOST + ":" + other.getAddress().getPort());
      Object fetched =
          browser.driver.executeScript(
              "return fetch(document.forms[0].action + '?pool=managed', {method: 'POST',"
                  + " credentials: 'include', headers: {'X-Cistern-Console': '1'}})"
                  + ".then(() => 'sent', () => 'blocked')");
      assertThat(fetched).isEqualTo("blocked");
      browser.click("form", "Send");
      // The guard answers only after the login has been accepted.
      browser.awaitText("body", "must come from the console's own origin");
    } finally {
      other.stop(0);
    }
    assertThat(stage.status(POOL).getString("health")).isEqualTo("UP");
  }

  private static void changeFirstSetting(String value) {
    browser.click("#settings", "Change");
    browser.type("#dialog-value", value);
    browser.click("#dialog", "Change");
  }
}
