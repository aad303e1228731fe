package io.cistern.servers.management;

import io.cistern.test.Ports;
import io.cistern.test.Programs;
import java.io.File;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium, logged in to the console. Each step waits until the page allows it. */
final class Browser implements AutoCloseable {
  final ChromeDriver driver;

  Browser() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Programs.find("chromium", "chromium"))
            .addArguments(
                "--headless",
                "--window-size=1280,1400",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + Ports.HOST);
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox"); // Chromium does not start as root otherwise.
    }
    File program = new File(Programs.find("chromedriver", "chromium-driver"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(program).build(), options);
  }

  void open(String user) {
    URI page = ConsoleSetUp.address("/cistern-admin/");
    driver.get(
        "http://" + user + ":" + Users.PASSWORD + "@" + page.getAuthority() + page.getPath());
  }

  void choosePool(String id) {
    click("#pools", id);
    awaitText("#pool-name", id::equals);
  }

  /** Clicks the first button with this label inside the CSS selector. */
  void click(String within, String label) {
    Stage.eventually()
        .alias("a button " + label + " in " + within)
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .until(
            () -> {
              Optional<WebElement> button =
                  all(within + " button").stream()
                      .filter(each -> each.getText().equals(label))
                      .findFirst();
              button.ifPresent(WebElement::click);
              return button.isPresent();
            });
  }

  void type(String selector, String text) {
    WebElement input = driver.findElement(By.cssSelector(selector));
    input.clear();
    input.sendKeys(text);
  }

  void awaitText(String selector, String part) {
    awaitText(selector, text -> text.contains(part));
  }

  void awaitText(String selector, Predicate<String> wanted) {
    Stage.eventually()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .until(() -> text(selector), wanted);
  }

  /** The text that a user can see. */
  String text(String selector) {
    return driver.findElement(By.cssSelector(selector)).getText();
  }

  List<WebElement> all(String selector) {
    return driver.findElements(By.cssSelector(selector));
  }

  /** The script errors, failed loads and policy violations since the last call. */
  List<String> errors() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }
}
