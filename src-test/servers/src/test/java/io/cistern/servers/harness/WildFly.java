package io.cistern.servers.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.test.Ports;
import io.cistern.test.Programs;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

final class WildFly extends AppServer {
  private final int managementPort = Ports.free();
  private final Path configuration = base.resolve("configuration");

  /** The distribution's own client, as jconsole would load it. */
  private final ClassLoader client;

  private Object cli;

  WildFly() throws IOException {
    URL jar = home.resolve("bin/client/jboss-cli-client.jar").toUri().toURL();
    client = new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader());
  }

  @Override
  void configure() throws Exception {
    Folders.copy(home.resolve("standalone/configuration"), configuration);
    Files.createDirectories(base.resolve("deployments"));
    for (User user : users) {
      byte[] secret = (user.name() + ":ApplicationRealm:" + user.password()).getBytes(UTF_8);
      String hash = HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(secret));
      append(configuration.resolve("application-users.properties"), user.name() + "=" + hash);
      append(
          configuration.resolve("application-roles.properties"),
          user.name() + "=" + String.join(",", user.roles()));
    }
    jvmOptions.add("-Djboss.https.port=" + Ports.free());
    // Recovery otherwise runs only every two minutes.
    jvmOptions.add("-DRecoveryEnvironmentBean.periodicRecoveryPeriod=4");
    jvmOptions.add("-DRecoveryEnvironmentBean.recoveryBackoffPeriod=1");
  }

  @Override
  ProcessBuilder command() {
    cli = null;
    ProcessBuilder command =
        new ProcessBuilder(
            "sh",
            home.resolve("bin/standalone.sh").toString(),
            "-Djboss.server.base.dir=" + base,
            "-Djboss.http.port=" + httpPort,
            "-Djboss.management.http.port=" + managementPort);
    command.environment().put("JAVA_OPTS", "-Xmx768m " + String.join(" ", jvmOptions));
    return command;
  }

  @Override
  boolean isReady() throws Exception {
    return cli(":read-attribute(name=server-state)")
        .matches("(?s).*(running|re(load|start)-required).*");
  }

  @Override
  public void deploy(Path archive) throws Exception {
    cli("deploy " + archive.toAbsolutePath());
  }

  @Override
  public void undeploy(String fileName) throws Exception {
    cli("undeploy " + fileName);
  }

  @Override
  @SuppressWarnings("BanJNDI") // The address is the test's own server.
  public JMXConnector jmx() throws Exception {
    JMXServiceURL url = new JMXServiceURL(jmxAccess().url());
    return withClient(() -> JMXConnectorFactory.connect(url));
  }

  @Override
  public JmxAccess jmxAccess() {
    return new JmxAccess(
        "service:jmx:remote+http://" + Ports.HOST + ":" + managementPort,
        List.of("-cp", file("bin/client/jboss-cli-client.jar").toString()),
        List.of());
  }

  @Override
  public int remoteEjbPort() {
    return httpPort;
  }

  @Override
  Path setUpFile() {
    return SetUpFile.named("wildfly.cli");
  }

  @Override
  void runSetUpFile(Path rar) {
    Programs.run(
        rar.getParent(),
        List.of(
            "sh",
            home.resolve("bin/jboss-cli.sh").toString(),
            "--connect",
            "--controller=" + Ports.HOST + ":" + managementPort,
            "--file=" + setUpFile()));
  }

  @Override
  Path configFolder() {
    return configuration;
  }

  @Override
  public void bind(String pool, String block) throws Exception {
    for (String command : SetUpFile.commands(block)) {
      cli(command);
    }
  }

  @Override
  String withLogin(String block, String user, String password) {
    return """
        /subsystem=elytron/authentication-configuration=%s:add(authentication-name=%1$s, credential-reference={clear-text=%s})
        /subsystem=elytron/authentication-context=%1$s:add(match-rules=[{authentication-configuration=%1$s}])
        """
            .formatted(user, password)
        + block.replaceFirst(
            "(?<=idle-timeout-minutes=0)[^)]*",
            ", elytron-enabled=true, authentication-context=" + user);
  }

  @Override
  public void bindServersOwn(String pool, Map<String, String> settings, String type, boolean xa)
      throws Exception {
    cli(
        "deploy "
            + settings.get("driverPath")
            + " --name="
            + pool
            + ".jar --runtime-name="
            + pool
            + ".jar");
    String common =
        " add --name=%s --jndi-name=java:/jdbc/%1$s --driver-name=%1$s.jar --user-name=%s --password=%s "
            .formatted(pool, settings.get("username"), settings.get("password"));
    cli(
        xa
            ? "xa-data-source%s--xa-datasource-class=%s --xa-datasource-properties={Url=\"%s\"}"
                .formatted(common, type, settings.get("url"))
            : "data-source%s--connection-url=\"%s\"".formatted(common, settings.get("url")));
  }

  @Override
  public void flushServersOwn(String pool, boolean xa) throws Exception {
    cli(serversOwn(pool, xa) + ":flush-all-connection-in-pool");
  }

  @Override
  public void unbindServersOwn(String pool, boolean xa) throws Exception {
    cli(serversOwn(pool, xa) + ":remove(){allow-resource-service-restart=true}");
    undeploy(pool + ".jar");
  }

  @Override
  public void unbind(String pool) throws Exception {
    cli(adapter(pool) + ":remove(){allow-resource-service-restart=true}");
  }

  @Override
  public void reconfigure(String pool, String setting, String value) throws Exception {
    cli(factory(pool) + "/config-properties=" + setting + ":add(value=" + value + ")");
    cli(adapter(pool) + ":activate");
  }

  @Override
  public void flush(String pool) throws Exception {
    cli(factory(pool) + ":flush-all-connection-in-pool");
  }

  @Override
  public void ping(String pool) throws Exception {
    cli(factory(pool) + ":test-connection-in-pool");
  }

  private static String serversOwn(String pool, boolean xa) {
    return "/subsystem=datasources/" + (xa ? "xa-" : "") + "data-source=" + pool;
  }

  private static String adapter(String pool) {
    return "/subsystem=resource-adapters/resource-adapter=cistern-" + pool;
  }

  private static String factory(String pool) {
    return adapter(pool) + "/connection-definitions=" + pool;
  }

  /** Runs one jboss-cli command in a session that stays open, and returns the response. */
  String cli(String command) throws Exception {
    return withClient(
        () -> {
          Class<?> type = client.loadClass("org.jboss.as.cli.scriptsupport.CLI");
          if (cli == null) {
            Object session = type.getMethod("newInstance").invoke(null);
            type.getMethod("connect", String.class, String.class, char[].class)
                .invoke(session, "remote+http://" + Ports.HOST + ":" + managementPort, null, null);
            cli = session;
          }
          Object result = type.getMethod("cmd", String.class).invoke(cli, command);
          String response = String.valueOf(get(result, "getResponse"));
          if (get(result, "isSuccess").equals(false)) {
            throw new IllegalStateException(command + " failed (see server.log): " + response);
          }
          return response;
        });
  }

  private static Object get(Object bean, String getter) throws ReflectiveOperationException {
    return bean.getClass().getMethod(getter).invoke(bean);
  }

  private <T> T withClient(Callable<T> work) throws Exception {
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(client);
    try {
      return work.call();
    } finally {
      thread.setContextClassLoader(own);
    }
  }
}
