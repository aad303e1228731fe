package io.cistern.servers.management;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.KeyResolver;
import io.cistern.ejb.PoolAdmin;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.servers.management.app.Borrowers;
import io.cistern.test.H2;
import jakarta.json.JsonObject;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import javax.management.ObjectName;
import org.awaitility.core.ConditionFactory;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/** The admin EAR, four pools, and an application that borrows from them when it is told to. */
final class Stage implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  /** The adapter's pool, of two connections to {@link #database}. */
  static final String POOL = "managed";

  /** The adapter's pool whose file has a misspelt setting. */
  static final String BROKEN = "broken";

  /** The id of the application's own pool of the same name. */
  static final String TWIN = "managed,instance=2";

  /** Markup, and all that is special to JMX, URLs, JSON and Prometheus. */
  static final String ODD = "<img src=x onerror=document.title='ran'>\"\\,*?:&#%+é漢";

  /** The id of the application's pool named {@link #ODD}, which takes any key. */
  static final String ODD_ID = ObjectName.quote(ODD);

  private static final String APPLICATION = "borrowers";
  private static final String WEB_XML =
      """
      <web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
        <request-character-encoding>UTF-8</request-character-encoding>
        <security-constraint>
          <web-resource-collection>
            <web-resource-name>authenticated</web-resource-name>
            <url-pattern>/authenticated</url-pattern>
          </web-resource-collection>
          <auth-constraint><role-name>**</role-name></auth-constraint>
        </security-constraint>
        <login-config><auth-method>BASIC</auth-method></login-config>
      </web-app>
      """;

  final AppServer server = AppServer.current();
  final Client admin = Client.console(Users.ADMIN);
  final H2 database = H2.start();

  void open() throws Exception {
    server.bindJdbc(
        POOL,
        Backends.h2(
            POOL,
            "url",
            database.url(),
            "username",
            database.username(),
            "password",
            database.password(),
            "maxTotal",
            "2"));
    server.bindJdbc(BROKEN, Backends.h2(BROKEN, "maxTotl", "5"));
    ConsoleSetUp.install(server);
    server.deploy(Archives.export(application()));
    assertThat(borrow()).isEmpty();
    assertThat(tell("borrow", "pool", "jdbc/" + BROKEN)).contains("maxTotl");
    assertThat(tell("start", "pool", POOL) + tell("start", "pool", ODD)).isEmpty();
  }

  @Override
  public void close() throws Exception {
    try (database) {
      server.undeploy(APPLICATION + ".war");
      ConsoleSetUp.remove(server);
      server.unbind(BROKEN);
      server.unbind(POOL);
    }
  }

  /** Undoes whatever a test may have left. */
  void tidy() throws Exception {
    tell("release");
    for (String id : List.of(POOL, TWIN, ODD_ID)) {
      admin.operate("resume", "pool", id);
      eventually().until(() -> status(id).getInt("numActive") == 0);
    }
    configure("maxTotal", 2);
    configure("maxWaitMillis", 30_000);
    configure("leakThresholdMillis", 300_000);
  }

  void configure(String name, long value) throws Exception {
    admin.operate("configure", "pool", POOL, "name", name, "value", "" + value);
  }

  /** Borrows from {@link #POOL} and gives back. Returns the failure, or else nothing. */
  String borrow() throws Exception {
    return tell("borrow", "pool", "jdbc/" + POOL);
  }

  /** The same, on one of the server's HTTP threads, without waiting for the answer. */
  CompletableFuture<HttpResponse<String>> borrowLater() {
    return Client.postLater(path("/borrowers/borrow"), "pool", "jdbc/" + POOL);
  }

  /** Starts a thread that holds a connection of {@link #POOL}, or waits for one. */
  void hold(String thread) throws Exception {
    int before = demand(POOL);
    tell("hold", "pool", "jdbc/" + POOL, "thread", thread);
    eventually().until(() -> demand(POOL) > before);
  }

  /** Has a thread named {@link #ODD} hold a connection of that key of that pool. */
  void holdOdd() throws Exception {
    tell("hold", "pool", ODD, "key", ODD, "thread", ODD);
    awaitActive(ODD_ID, 1);
  }

  void awaitActive(String id, int count) {
    eventually().until(() -> status(id).getInt("numActive"), active -> active == count);
  }

  String tell(String command, String... parameters) throws Exception {
    return Client.accepted(Client.anonymous().post(path("/borrowers/" + command), parameters));
  }

  JsonObject status(String id) throws Exception {
    return admin.read("pools").stream()
        .filter(pool -> pool.getString("id").equals(id))
        .findAny()
        .orElseThrow()
        .getJsonObject("status");
  }

  static String path(String inApplication) {
    return "/" + APPLICATION + inApplication;
  }

  static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(100));
  }

  /** Reads lines of the form name=value. */
  static Map<String, String> outcomes(String lines) {
    Map<String, String> outcomes = new TreeMap<>();
    lines
        .lines()
        .map(line -> line.split("=", 2))
        .filter(parts -> parts.length == 2)
        .forEach(parts -> outcomes.put(parts[0], parts[1]));
    return outcomes;
  }

  private int demand(String id) throws Exception {
    JsonObject status = status(id);
    return status.getInt("numActive") + status.getInt("numWaiters");
  }

  private WebArchive application() {
    WebArchive application = ShrinkWrap.create(WebArchive.class, APPLICATION + ".war");
    if (server.name().equals("payara")) {
      application.addAsLibrary(Path.of("target/health/cistern-health.jar").toFile());
    }
    return application
        .addPackage(Borrowers.class.getPackage())
        .setWebXML(new StringAsset(WEB_XML))
        .addAsLibraries(
            Archives.jarOf(PoolAdmin.class).toFile(),
            Archives.jarOf(PoolMXBean.class).toFile(),
            Archives.jarOf(KeyResolver.class).toFile(),
            Archives.jarOf(CisternDataSource.class).toFile(),
            Archives.jarOf(org.h2.Driver.class).toFile());
  }
}
