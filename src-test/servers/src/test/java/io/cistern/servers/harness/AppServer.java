package io.cistern.servers.harness;

import static org.awaitility.Awaitility.await;

import io.cistern.test.Ports;
import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.management.remote.JMXConnector;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/**
 * A stock application server in a process of its own, on free loopback ports. The suite shares one,
 * which the {@code server} system property chooses. Its output is in target/PROFILE/server.log.
 */
public abstract class AppServer {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private static AppServer current;

  record User(String name, String password, List<String> roles) {}

  /** The credentials are a user and a password, or none. */
  public record JmxAccess(String url, List<String> jvmOptions, List<String> credentials) {}

  final String name = System.getProperty("server");
  private final String profile = System.getProperty("server.profile", name);
  final Path folder = Path.of("target", profile).toAbsolutePath();

  /** The distribution, which stays as it was unpacked. */
  final Path home;

  /** This run's configuration and state. */
  final Path base = folder.resolve("run");

  final int httpPort = Ports.free();
  final List<User> users = new ArrayList<>();
  final List<String> jvmOptions = new ArrayList<>();

  private final Path logFile = folder.resolve("server.log");
  private Process process;

  AppServer() throws IOException {
    try (Stream<Path> unpacked = Files.list(folder.resolve("dist"))) {
      home = unpacked.findFirst().orElseThrow();
    }
    Folders.delete(base);
    Files.deleteIfExists(logFile);
    Files.createDirectories(base);
    String options =
        System.getProperty(
            "server.jvmOptions",
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:SoftRefLRUPolicyMSPerMB=0");
    jvmOptions.addAll(List.of(options.split(" ", -1)));
    jvmOptions.add("-Djava.net.preferIPv4Stack=true");
  }

  /** The suite's server, started at the first call. */
  public static synchronized AppServer current() {
    if (current == null) {
      try {
        AppServer server =
            switch (System.getProperty("server", "")) {
              case "wildfly" -> new WildFly();
              case "glassfish", "payara" -> new GlassFish();
              case "liberty" -> new Liberty();
              default -> throw new IllegalStateException("Run this suite with mvn verify");
            };
        Runtime.getRuntime().addShutdownHook(new Thread(server::kill));
        for (ServerSetup setup : ServiceLoader.load(ServerSetup.class)) {
          setup.beforeStart(server);
        }
        server.configure();
        server.start();
        server.afterFirstStart();
        server.install();
        current = server;
      } catch (Exception e) {
        throw new IllegalStateException("The server did not start", e);
      }
    }
    return current;
  }

  /** wildfly, glassfish, payara or liberty. */
  public final String name() {
    return name;
  }

  /** The Maven profile, which is the name except for wildfly-preview and glassfish8. */
  public final String profile() {
    return profile;
  }

  /** The HTTP address of a path such as "/app/page". */
  public final URI http(String path) {
    return URI.create("http://" + Ports.HOST + ":" + httpPort + path);
  }

  /** Adds an application user to the server's default realm. Only before the first start. */
  public final void addUser(String user, String password, String... roles) {
    users.add(new User(user, password, List.of(roles)));
  }

  /** Only before the first start. */
  public final void addJvmOption(String option) {
    jvmOptions.add(option);
  }

  /** Deploys an archive under its file name, and returns when it runs. */
  public abstract void deploy(Path archive) throws Exception;

  /** Deploys an application with jars that the server itself has to load a driver from. */
  public void deploy(WebArchive war, List<Path> drivers) throws Exception {
    drivers.forEach(jar -> war.addAsLibrary(jar.toFile()));
    deploy(Archives.export(war));
  }

  public abstract void undeploy(String fileName) throws Exception;

  /** A new connection to the server's own remote JMX service. */
  public abstract JMXConnector jmx() throws Exception;

  /** What a JVM of its own needs to reach the same service. */
  public abstract JmxAccess jmxAccess();

  /** Where a client in another process calls remote beans. */
  public abstract int remoteEjbPort();

  /** A file of the distribution. */
  public final Path file(String relativePath) {
    return home.resolve(relativePath);
  }

  /** What the server has logged. */
  public String log() throws IOException {
    return read(logFile);
  }

  /** Starts the server again on the same ports and state, after it halted or was killed. */
  public final void start() throws Exception {
    launch();
    awaitReady();
  }

  /** The same, without waiting for the server. */
  public final void launch() throws Exception {
    kill();
    ProcessBuilder command = command();
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    process =
        command
            .directory(configFolder().toFile())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile.toFile()))
            .start();
  }

  public final void awaitReady() {
    await(name + " to start; see " + logFile)
        .atMost(PATIENCE)
        .failFast(() -> !process.isAlive())
        .ignoreExceptions()
        .until(this::isReady);
  }

  /** Ends the server as a service manager does: with a signal, and by force if that is slow. */
  public final void terminate(Duration grace) {
    process.descendants().forEach(ProcessHandle::destroy);
    process.onExit().completeOnTimeout(process, grace.toMillis(), TimeUnit.MILLISECONDS).join();
    kill();
  }

  /** Ends the server as a crash would. */
  public final void kill() {
    if (process != null) {
      List<ProcessHandle> all =
          Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
      all.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
    }
  }

  /** Binds jdbc/NAME, as the set-up file's own block does. */
  public final void bindJdbc(String pool, Map<String, String> settings) throws Exception {
    writeSettings(pool, settings);
    bind(pool, jdbcBlock(pool));
  }

  /**
   * The same, for a pool whose login the server supplies. GlassFish takes that from the
   * application's glassfish-web.xml.
   */
  public final void bindJdbc(
      String pool, Map<String, String> settings, String user, String password) throws Exception {
    writeSettings(pool, settings);
    bind(pool, withLogin(jdbcBlock(pool), user, password));
  }

  private String jdbcBlock(String pool) throws IOException {
    return SetUpFile.block(setUpFile(), "JDBC").replaceAll("\\bmain\\b", pool);
  }

  String withLogin(String block, String user, String password) {
    return block;
  }

  /** Binds redis/NAME, as the set-up file's own block does. */
  public final void bindRedis(String pool, Map<String, String> settings) throws Exception {
    writeSettings(pool, settings);
    bind(pool, redisBlock(pool));
  }

  /** The same, for a pool whose login the server supplies. */
  public final void bindRedis(
      String pool, Map<String, String> settings, String user, String password) throws Exception {
    writeSettings(pool, settings);
    bind(pool, withLogin(redisBlock(pool), user, password));
  }

  private String redisBlock(String pool) throws IOException {
    return SetUpFile.block(setUpFile(), "Redis").replaceAll("\\bcache\\b", pool);
  }

  /** Writes the configFile that a block names, and returns it. */
  public final Path writeSettings(String pool, Map<String, String> settings) throws IOException {
    Properties properties = new Properties();
    properties.putAll(settings);
    Path file =
        Files.createDirectories(configFolder().resolve("cistern")).resolve(pool + ".properties");
    try (Writer writer = Files.newBufferedWriter(file)) {
      properties.store(writer, null);
    }
    return file;
  }

  /** Binds jdbc/NAME to a data source of the server's own, for the same database and driver. */
  public abstract void bindServersOwn(
      String pool, Map<String, String> settings, String dataSourceClass, boolean xa)
      throws Exception;

  /** Closes the connections of a data source that {@link #bindServersOwn} made. */
  public abstract void flushServersOwn(String pool, boolean xa) throws Exception;

  /** Removes what {@link #bindServersOwn} made. */
  public abstract void unbindServersOwn(String pool, boolean xa) throws Exception;

  /** Removes a JDBC pool's factory with the server's own means. */
  public abstract void unbind(String pool) throws Exception;

  /** Changes a property of a JDBC pool's factory with the server's own means. */
  public abstract void reconfigure(String pool, String setting, String value) throws Exception;

  /** The server's own command that flushes a JDBC pool's factory. */
  public abstract void flush(String pool) throws Exception;

  /** The server's own command that tests a JDBC pool's factory. It throws if that fails. */
  public abstract void ping(String pool) throws Exception;

  /** Installs as the manual says, with H2 in jdbc/main and a Redis in redis/cache. */
  private void install() throws Exception {
    writeSettings("main", Backends.h2("main"));
    writeSettings("cache", Map.of("url", Backends.redis().url(), "jta", "true"));
    runSetUpFile(Files.copy(Archives.built("cistern-rar.rar"), base.resolve("cistern.rar")));
  }

  abstract Path setUpFile();

  abstract void runSetUpFile(Path rar) throws Exception;

  /** Also the server's working folder, so that "cistern/NAME.properties" is found everywhere. */
  abstract Path configFolder();

  /** Applies a block of the server's own configuration. */
  public abstract void bind(String pool, String block) throws Exception;

  /** Writes {@link #base}. */
  abstract void configure() throws Exception;

  abstract ProcessBuilder command() throws Exception;

  abstract boolean isReady() throws Exception;

  void afterFirstStart() throws Exception {}

  static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
  }

  static void append(Path file, String line) throws IOException {
    Files.writeString(file, line + "\n", StandardOpenOption.APPEND);
  }
}
