package io.cistern.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.glassfish.embeddable.CommandResult;
import org.glassfish.embeddable.GlassFish;
import org.glassfish.embeddable.GlassFishException;
import org.glassfish.embeddable.GlassFishProperties;
import org.glassfish.embeddable.GlassFishRuntime;

/** GlassFish in this JVM, listening on loopback only. */
final class EmbeddedServer implements AutoCloseable {
  private final GlassFish glassFish;
  private final Path folder;

  EmbeddedServer(Path folder, int port) throws GlassFishException, IOException {
    this.folder = folder;
    System.setProperty("glassfish.embedded.tmpdir", folder.toString());
    // The timer service has a Derby database, which would log into the current folder.
    System.setProperty("derby.stream.error.file", folder.resolve("derby.log").toString());
    Path domain = folder.resolve("domain.xml");
    try (InputStream stock =
        GlassFish.class.getResourceAsStream("/org/glassfish/embed/domain.xml")) {
      Files.writeString(
          domain,
          new String(requireNonNull(stock).readAllBytes(), UTF_8)
              .replace("0.0.0.0", Demo.HOST)
              // The admin bean has a remote view, which needs one listener of the ORB's.
              .replace("port=\"3700\"", "port=\"" + Demo.freePort(0) + "\"")
              .replace(
                  "<iiop-listener security-enabled",
                  "<iiop-listener enabled=\"false\" security-enabled")
              .replace("<network-listener ", "<network-listener address=\"" + Demo.HOST + "\" ")
              .replace("<jms-service type=\"EMBEDDED\"", "<jms-service type=\"DISABLED\""));
    }
    GlassFishProperties properties = new GlassFishProperties();
    properties.setConfigFile(domain.toUri());
    properties.setPort("http-listener", port);
    glassFish = GlassFishRuntime.bootstrap().newGlassFish(properties);
    glassFish.start();
    // A full server names this file on its command line. Without it, no login succeeds.
    Path logins = Path.of(System.getProperty("com.sun.aas.instanceRoot"), "config", "login.conf");
    System.setProperty("java.security.auth.login.config", logins.toString());
  }

  void deploy(Path archive, String... options) throws GlassFishException {
    run(
        "deploy",
        Stream.concat(Stream.of(options), Stream.of(archive.toString())).toArray(String[]::new));
  }

  /** Binds a Cistern pool, whose settings go into a file of their own. */
  void bind(String jndiName, String type, Map<String, String> settings)
      throws GlassFishException, IOException {
    String name = jndiName.substring(jndiName.indexOf('/') + 1);
    Properties properties = new Properties();
    properties.putAll(settings);
    properties.put("poolName", name);
    Path file = folder.resolve(name + ".properties");
    try (Writer writer = Files.newBufferedWriter(file)) {
      properties.store(writer, null);
    }
    run(
        "create-connector-connection-pool",
        "--raname=cistern",
        "--connectiondefinition=" + type,
        "--steadypoolsize=0",
        "--idletimeout=2000000",
        "--property=configFile=" + file.toString().replaceAll("[\\\\:=]", "\\\\$0"),
        name);
    run("create-connector-resource", "--poolname=" + name, jndiName);
  }

  /** Adds a listener with threads of its own, and a virtual server of that name behind it. */
  void addListener(String name, int port) throws GlassFishException {
    run("create-threadpool", "--minthreadpoolsize=2", "--maxthreadpoolsize=8", name);
    run("create-virtual-server", "--hosts=localhost", name);
    run("create-protocol", name);
    run("create-http", "--default-virtual-server=" + name, name);
    run(
        "create-network-listener",
        "--address=" + Demo.HOST,
        "--listenerport=" + port,
        "--protocol=" + name,
        "--threadpool=" + name,
        name);
  }

  void addUser(String name, String password, String group) throws GlassFishException, IOException {
    Path file = Files.writeString(folder.resolve("password"), "AS_ADMIN_USERPASSWORD=" + password);
    run("create-file-user", "--passwordfile=" + file, "--groups=" + group, name);
    Files.delete(file);
  }

  private void run(String command, String... arguments) throws GlassFishException {
    CommandResult result = glassFish.getCommandRunner().run(command, arguments);
    if (result.getExitStatus() == CommandResult.ExitStatus.FAILURE) {
      throw new IllegalStateException(
          command + ": " + result.getOutput(), result.getFailureCause());
    }
  }

  @Override
  public void close() throws GlassFishException {
    glassFish.dispose();
  }
}
