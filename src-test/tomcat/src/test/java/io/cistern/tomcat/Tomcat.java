package io.cistern.tomcat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.cistern.test.Ports;
import io.cistern.test.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionFactory;

/** A stock Tomcat in a process of its own. Its output is in target/base/server.log. */
final class Tomcat implements AutoCloseable {
  private final Path home = Path.of(System.getProperty("tomcat.home"));
  private final Path base = Path.of("target/base").toAbsolutePath();
  private final int port = Ports.free();
  private final Process process;

  /** Installs Cistern as the manual says, and starts with system properties for the XML files. */
  Tomcat(Map<String, String> properties) throws IOException {
    delete(base);
    for (String folder : List.of("conf", "lib", "webapps", "temp")) {
      Files.createDirectories(base.resolve(folder));
    }
    for (String file : List.of("catalina.properties", "context.xml", "web.xml")) {
      Files.copy(home.resolve("conf").resolve(file), base.resolve("conf").resolve(file));
    }
    Files.copy(Path.of("src/test/resources/server.xml"), base.resolve("conf/server.xml"));
    try (FileSystem rar = FileSystems.newFileSystem(Path.of("target/cistern-rar.rar"));
        DirectoryStream<Path> jars = Files.newDirectoryStream(rar.getPath("/"), "*.jar")) {
      for (Path jar : jars) {
        if (!jar.toString().contains("cistern-adapter")) {
          Files.copy(jar, base.resolve("lib" + jar));
        }
      }
    }
    Files.copy(jarOf(org.postgresql.Driver.class), base.resolve("lib/postgresql.jar"));

    List<String> options = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    options.add("-Dhttp.host=" + Ports.HOST);
    options.add("-Dhttp.port=" + port);
    properties.forEach((name, value) -> options.add("-D" + name + "=" + value));
    ProcessBuilder command =
        new ProcessBuilder("sh", home.resolve("bin/catalina.sh").toString(), "run")
            .redirectErrorStream(true)
            .redirectOutput(base.resolve("server.log").toFile());
    command.environment().put("JAVA_HOME", System.getProperty("java.home"));
    command.environment().put("CATALINA_HOME", home.toString());
    command.environment().put("CATALINA_BASE", base.toString());
    command.environment().put("CATALINA_OPTS", String.join(" ", options));
    Programs.run(home, List.of("chmod", "-R", "+x", "bin"));
    process = command.start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  /** Deploys {@link Probe} with these elements in its context.xml, and waits until it answers. */
  void deploy(String application, String resources, Class<?>... libraries) throws IOException {
    Path folder = base.resolve("temp").resolve(application);
    String probe = Probe.class.getName().replace('.', '/') + ".class";
    Path classFile = folder.resolve("WEB-INF/classes").resolve(probe);
    Files.createDirectories(classFile.getParent());
    Files.copy(Path.of("target/test-classes", probe), classFile);
    for (Class<?> library : libraries) {
      Path lib = Files.createDirectories(folder.resolve("WEB-INF/lib"));
      Files.copy(jarOf(library), lib.resolve(jarOf(library).getFileName()));
    }
    Files.writeString(
        Files.createDirectories(folder.resolve("META-INF")).resolve("context.xml"),
        "<Context>" + resources + "</Context>");
    Files.move(folder, base.resolve("webapps").resolve(application));
    soon().failFast(() -> !process.isAlive()).until(() -> call(application, "pools", "") != null);
  }

  void undeploy(String application) throws IOException {
    Path folder = Files.createTempDirectory(base.resolve("temp"), "gone").resolve(application);
    Files.move(base.resolve("webapps").resolve(application), folder);
    soon().until(() -> log().contains("Undeploying context [/" + application + "]"));
  }

  /** Calls an action of an application's {@link Probe}. */
  String call(String application, String action, String argument) throws IOException {
    String address =
        "http://%s:%d/%s/%s?argument=%s"
            .formatted(Ports.HOST, port, application, action, URLEncoder.encode(argument, UTF_8));
    try (InputStream answer = URI.create(address).toURL().openStream()) {
      return new String(answer.readAllBytes(), UTF_8);
    }
  }

  String log() throws IOException {
    return Files.readString(base.resolve("server.log"));
  }

  static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(1)).ignoreExceptions();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static Path jarOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }

  private static void delete(Path folder) {
    Programs.run(Path.of("."), List.of("rm", "-rf", folder.toString()));
  }
}
