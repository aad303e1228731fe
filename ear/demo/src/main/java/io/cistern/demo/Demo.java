package io.cistern.demo;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.System.Logger.Level;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Comparator;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the guestbook on Cistern in embedded GlassFish, with some traffic, until Ctrl-C. */
public final class Demo {
  static final String HOST = "127.0.0.1";
  private static final int LAST_PORT = 65_535;
  private static final PrintStream OUT = System.out;

  private final Deque<AutoCloseable> started = new ConcurrentLinkedDeque<>();
  private final Path archives;
  private final Path folder = Files.createTempDirectory("cistern-demo");

  private Demo(Path archives) throws IOException {
    this.archives = archives;
  }

  /** Takes the folder that holds the archives, and optionally the guestbook's port. */
  public static void main(String[] arguments) throws Exception {
    int port = arguments.length > 1 ? chosenPort(arguments[1]) : freePort(8080);
    Logger.getLogger("").getHandlers()[0].setFilter(Demo::isWorthShowing);
    // GlassFish prints debugging lines there.
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    Demo demo = new Demo(Path.of(arguments[0]).toAbsolutePath());
    Runtime.getRuntime().addShutdownHook(new Thread(demo::stop));
    try {
      demo.start(port);
    } catch (Exception e) {
      System.getLogger("demo").log(Level.ERROR, "The demo could not start", e);
      System.exit(1);
    }
    Thread.currentThread().join();
  }

  private static int chosenPort(String text) throws IOException {
    int port = text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
    if (port < 1 || port > LAST_PORT) {
      System.err.println("The port is a number from 1 to " + LAST_PORT + ", not " + text);
      System.exit(2);
    } else if (freePort(port) != port) {
      System.err.println("Port " + port + " is in use or not allowed. Choose another.");
      System.exit(2);
    }
    return port;
  }

  /** Embedded GlassFish warns of each part of a full server that it lacks. */
  private static boolean isWorthShowing(LogRecord entry) {
    int level = entry.getLevel().intValue();
    return "io.cistern".equals(entry.getLoggerName())
        ? level >= Level.WARNING.getSeverity()
        : level >= Level.ERROR.getSeverity() && entry.getThrown() != null;
  }

  private void start(int port) throws Exception {
    OUT.println("Starting GlassFish...");
    started.push(this::deleteFolder);
    String redis = findRedis();
    EmbeddedServer server = new EmbeddedServer(folder, port);
    started.push(server);
    byte[] random = new byte[12];
    new SecureRandom().nextBytes(random);
    String password = Base64.getUrlEncoder().encodeToString(random);
    server.addUser("admin", password, "cistern-admin");
    server.deploy(archives.resolve("cistern-rar.rar"), "--name=cistern");
    server.bind(
        "jdbc/main",
        "javax.sql.DataSource",
        Map.of(
            "url", "jdbc:h2:mem:guestbook;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE",
            "logAbandoned", "true",
            "leakThresholdMillis", "45000",
            "removeAbandonedOnMaintenance", "true",
            "removeAbandonedTimeout", "120",
            "shutdownWaitMillis", "500"));
    if (redis != null) {
      server.bind(
          "redis/cache",
          "io.cistern.redis.RedisConnectionFactory",
          // A cache that is away must cost a request little time.
          Map.of(
              "url",
              redis,
              "jta",
              "true",
              "maxWaitMillis",
              "1000",
              "commandTimeoutMillis",
              "1000"));
    }
    server.deploy(
        archives.resolve("cistern-example.war"),
        "--contextroot=guestbook",
        "--virtualservers=server");

    // The console and the buttons must answer while all the guestbook's threads wait for the pool.
    int consolePort = freePort(port < LAST_PORT ? port + 1 : 0);
    server.addListener("console", consolePort);
    server.deploy(archives.resolve("cistern-admin.ear"), "--virtualservers=console");
    String guestbook = "http://" + HOST + ":" + port + "/guestbook/";
    server.deploy(TroublePage.writeApplication(folder, guestbook), "--virtualservers=console");

    started.push(new Visitors(URI.create(guestbook)));
    OUT.printf(
        """

        Start here %s/demo/  (buttons for a slow query, a leak and a burst)
        Console    %1$s/cistern-admin/  (user admin, password %s)
        Guestbook  %s
        JMX        jconsole %d  (then MBeans > io.cistern)

        A few visitors keep the counts moving. Ctrl-C stops the demo.
        """,
        "http://" + HOST + ":" + consolePort, password, guestbook, ProcessHandle.current().pid());
  }

  /**
   * Returns the URL of a Redis to cache in, and starts a Redis if none was named and the program is
   * installed.
   */
  private @Nullable String findRedis() throws IOException {
    String given = System.getenv("REDIS_URL");
    if (given != null && !given.isBlank()) {
      OUT.println("Caching in the Redis that REDIS_URL names.");
      return given;
    }
    String port = String.valueOf(freePort(0));
    Process redis;
    try {
      redis =
          new ProcessBuilder("redis-server", "--bind", HOST, "--port", port, "--save", "")
              .directory(folder.toFile())
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      OUT.println("No redis-server on the PATH and no REDIS_URL: running on H2 alone.");
      return null;
    }
    started.push(
        () -> {
          redis.destroy();
          redis.waitFor(5, TimeUnit.SECONDS);
        });
    OUT.println("Caching in a redis-server of the demo's own.");
    return "redis://" + HOST + ":" + port;
  }

  static int freePort(int preferred) throws IOException {
    try (ServerSocket socket = new ServerSocket(preferred, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (BindException taken) {
      return freePort(0);
    }
  }

  private void deleteFolder() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    }
  }

  private void stop() {
    for (AutoCloseable part : started) {
      try {
        part.close();
      } catch (Exception e) {
        System.err.println("While stopping: " + e);
      }
    }
    OUT.println("\nStopped.");
  }
}
