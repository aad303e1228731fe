package io.cistern.servers.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.test.Ports;
import io.cistern.test.Programs;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** GlassFish, and Payara, which is administered in the same way. */
final class GlassFish extends AppServer {
  private final int adminPort = Ports.free();
  private final int jmxPort = Ports.free();
  private final int iiopPort = Ports.free();
  private final Path domain = base.resolve("domain1");

  GlassFish() throws IOException {}

  @Override
  void configure() throws IOException {
    Folders.copy(home.resolve("glassfish/domains/domain1"), domain);
    jvmOptions.add("-Djava.rmi.server.hostname=" + Ports.HOST);
    String options =
        jvmOptions.stream()
            .map(option -> "<jvm-options>" + option + "</jvm-options>")
            .collect(Collectors.joining());
    // By default the JMS broker, and Payara's data grid, listen on every interface.
    String quiet = "<jms-service type=\"DISABLED\"/>";
    if (name.equals("payara")) {
      quiet += "<phone-home-runtime-configuration enabled=\"false\"/>";
    }
    Map<Integer, Integer> ports =
        Map.of(8080, httpPort, 4848, adminPort, 8686, jmxPort, 3700, iiopPort);
    Path file = domain.resolve("config/domain.xml");
    String xml =
        Pattern.compile("(?<= port=\")\\d+")
            .matcher(Files.readString(file))
            .replaceAll(
                port -> "" + ports.getOrDefault(Integer.valueOf(port.group()), Ports.free()))
            .replace("0.0.0.0", Ports.HOST)
            .replace("value=\"1527\"", "value=\"" + Ports.free() + "\"")
            .replaceAll(
                "<network-listener (?![^>]*address=)",
                "<network-listener address=\"" + Ports.HOST + "\" ")
            .replace("org.apache.felix.shell.remote,", "")
            .replace("<jvm-options>-Xmx512m", options + "<jvm-options>-Xmx768m")
            .replace(
                "<hazelcast-config-specific-configuration>",
                "<hazelcast-config-specific-configuration enabled=\"false\">")
            .replaceFirst("<http-service>", quiet + "<http-service>");
    Files.writeString(file, xml);
  }

  @Override
  ProcessBuilder command() {
    return new ProcessBuilder(asadmin("start-domain", "--verbose", "--domaindir", base.toString()));
  }

  @Override
  boolean isReady() throws Exception {
    admin("uptime");
    // The JMX connector starts on a thread of its own.
    jmx().close();
    return true;
  }

  @Override
  void afterFirstStart() throws Exception {
    for (User user : users) {
      Path secret = base.resolve("password");
      Files.writeString(secret, "AS_ADMIN_USERPASSWORD=" + user.password());
      List<String> command = asadmin("--passwordfile", secret.toString(), "create-file-user");
      if (!user.roles().isEmpty()) {
        command.add("--groups=" + String.join(":", user.roles()));
      }
      command.add(user.name());
      Programs.run(base, command);
    }
  }

  @Override
  public void deploy(Path archive) throws Exception {
    admin("deploy", "DEFAULT", archive.toAbsolutePath().toString());
  }

  @Override
  public void undeploy(String fileName) throws Exception {
    admin("undeploy", "DEFAULT", Archives.baseName(fileName));
  }

  @Override
  @SuppressWarnings("BanJNDI") // The address is the test's own server.
  public JMXConnector jmx() throws IOException {
    return JMXConnectorFactory.connect(new JMXServiceURL(jmxAccess().url()));
  }

  @Override
  public JmxAccess jmxAccess() {
    String url = "service:jmx:rmi:///jndi/rmi://" + Ports.HOST + ":" + jmxPort + "/jmxrmi";
    return new JmxAccess(url, List.of(), List.of());
  }

  @Override
  public int remoteEjbPort() {
    return iiopPort;
  }

  @Override
  Path setUpFile() {
    return SetUpFile.named("glassfish.asadmin");
  }

  @Override
  void runSetUpFile(Path rar) {
    Programs.run(rar.getParent(), asadmin("multimode", "--file", setUpFile().toString()));
  }

  @Override
  Path configFolder() {
    return domain.resolve("config");
  }

  @Override
  public void bind(String pool, String block) throws Exception {
    for (String command : SetUpFile.commands(block)) {
      String[] words =
          command
              .replaceAll(" --([\\w-]+)[= ]", " $1 ")
              .replaceFirst(" \\S+$", " DEFAULT$0")
              .split(" ", -1);
      admin(words[0], Arrays.copyOfRange(words, 1, words.length));
    }
  }

  @Override
  public void bindServersOwn(String pool, Map<String, String> settings, String type, boolean xa)
      throws Exception {
    Path jar = Path.of(settings.get("driverPath"));
    if (Files.notExists(domain.resolve("lib").resolve(jar.getFileName()))) {
      Programs.run(base, asadmin("add-library", jar.toString()));
    }
    String url = settings.get("url").replaceAll("[:=]", "\\\\$0");
    String properties =
        "url=%s:user=%s:password=%s"
            .formatted(url, settings.get("username"), settings.get("password"));
    String kind = xa ? "javax.sql.XADataSource" : "javax.sql.DataSource";
    admin(
        "create-jdbc-connection-pool",
        "steadypoolsize",
        settings.getOrDefault("steadypoolsize", "8"),
        "restype",
        kind,
        "datasourceclassname",
        type,
        "property",
        properties,
        "DEFAULT",
        pool);
    admin("create-jdbc-resource", "connectionpoolid", pool, "DEFAULT", "jdbc/" + pool);
  }

  @Override
  public void flushServersOwn(String pool, boolean xa) throws Exception {
    admin("flush-connection-pool", "DEFAULT", pool);
  }

  @Override
  public void unbindServersOwn(String pool, boolean xa) throws Exception {
    admin("delete-jdbc-connection-pool", "cascade", "true", "DEFAULT", pool);
  }

  @Override
  public void unbind(String pool) throws Exception {
    admin("delete-connector-connection-pool", "cascade", "true", "DEFAULT", "cistern-" + pool);
  }

  @Override
  public void reconfigure(String pool, String setting, String value) throws Exception {
    String properties = "resources.connector-connection-pool.cistern-" + pool + ".property.";
    admin("set", "DEFAULT", properties + setting + "=" + value);
  }

  @Override
  public void flush(String pool) throws Exception {
    admin("flush-connection-pool", "DEFAULT", "cistern-" + pool);
  }

  @Override
  public void ping(String pool) throws Exception {
    admin("ping-connection-pool", "DEFAULT", "cistern-" + pool);
  }

  private List<String> asadmin(String... arguments) {
    List<String> command = new ArrayList<>();
    command.addAll(List.of("bash", home.resolve("glassfish/bin/asadmin").toString()));
    command.addAll(List.of("--host", Ports.HOST, "--port", "" + adminPort));
    command.addAll(List.of(arguments));
    return command;
  }

  /** Runs one asadmin command without starting a JVM for it. DEFAULT names the operand. */
  String admin(String command, String... namesAndValues) throws Exception {
    StringBuilder uri = new StringBuilder("http://" + Ports.HOST + ":" + adminPort);
    uri.append("/__asadmin/").append(command).append('?');
    for (int i = 0; i < namesAndValues.length; i += 2) {
      uri.append(namesAndValues[i]).append('=');
      uri.append(URLEncoder.encode(namesAndValues[i + 1], UTF_8)).append('&');
    }
    String report =
        Http.send(
            HttpRequest.newBuilder(URI.create(uri.toString()))
                .header("User-Agent", "json")
                .header("X-Requested-By", "cli"));
    if (!report.matches("(?s).*\"exit_code\" ?: ?\"(SUCCESS|WARNING)\".*")) {
      throw new IllegalStateException(command + " failed: " + report);
    }
    return report;
  }
}
