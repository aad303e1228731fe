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
  private static final PrintStream OUT = System.out;

  private final Deque<AutoCloseable> started = new ConcurrentLinkedDeque<>();
  private final Path archives;
  private final Path folder = Files.createTempDirectory("cistern-demo");

  private Demo(Path archives) throws IOException {
    this.archives = archives;
  }

  /** Takes the folder that holds the archives. */
  public static void main(String[] arguments) throws Exception {
    Logger.getLogger("").getHandlers()[0].setFilter(Demo::isWorthShowing);
    // GlassFish prints debugging lines there.
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    Demo demo = new Demo(Path.of(arguments[0]).toAbsolutePath());
    Runtime.getRuntime().addShutdownHook(new Thread(demo::stop));
    try {
      demo.start();
    } catch (Exception e) {
      System.getLogger("demo").log(Level.ERROR, "The demo could not start", e);
      System.exit(1);
    }
    Thread.currentThread().join();
  }

  /** Embedded GlassFish warns of each part of a full server that it lacks. */
  private static boolean isWorthShowing(LogRecord entry) {
    int level = entry.getLevel().intValue();
    return "io.cistern".equals(entry.getLoggerName())
        ? level >= Level.WARNING.getSeverity()
        : level >= Level.ERROR.getSeverity() && entry.getThrown() != null;
  }

  private void start() throws Exception {
    OUT.println("Starting GlassFish...");
    started.push(this::deleteFolder);
    String redis = findRedis();
    int port = freePort(8080);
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
        Map.of("url", "jdbc:h2:mem:guestbook;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE"));
    if (redis != null) {
      server.bind(
          "redis/cache",
          "io.cistern.redis.RedisConnectionFactory",
          Map.of("url", redis, "jta", "true"));
    }
    server.deploy(archives.resolve("cistern-example.war"), "--contextroot=guestbook");
    server.deploy(archives.resolve("cistern-admin.ear"));

    String root = "http://" + HOST + ":" + port;
    started.push(new Visitors(URI.create(root + "/guestbook/")));
    OUT.printf(
        """

        Guestbook  %s/guestbook/
        Console    %1$s/cistern-admin/  (user admin, password %s)
        JMX        jconsole %d  (then MBeans > io.cistern)

        A few visitors keep the counts moving. Ctrl-C stops the demo.
        """,
        root, password, ProcessHandle.current().pid());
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
