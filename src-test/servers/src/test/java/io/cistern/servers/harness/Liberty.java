package io.cistern.servers.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.cistern.test.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/** Open Liberty, which is administered by changing its files and answers in its log. */
final class Liberty extends AppServer {
  private static final String SECRET = "test-Secret-2";
  private static final String SERVER_XML =
      """
      <server>
        <featureManager>
          <feature>webProfile-10.0</feature>
          <feature>batch-2.1</feature>
          <feature>connectors-2.1</feature>
          <feature>enterpriseBeansRemote-4.0</feature>
          <feature>restConnector-2.0</feature>
        </featureManager>
        <httpEndpoint id="defaultHttpEndpoint" host="%s" httpPort="%d" httpsPort="%d"/>
        <iiopEndpoint id="defaultIiopEndpoint" host="%1$s" iiopPort="%6$d">
          <iiopsOptions iiopsPort="%7$d" sslRef="defaultSSLConfig"/>
        </iiopEndpoint>
        <config monitorInterval="100ms"/>
        <applicationMonitor updateTrigger="disabled" dropinsEnabled="false"/>
        <webContainer deferServletLoad="false"/>
        <keyStore id="defaultKeyStore" password="%4$s"/>
        <ltpa keysPassword="%4$s"/>
        <authorization-roles id="com.ibm.ws.batch">
          <security-role name="batchAdmin"><special-subject type="EVERYONE"/></security-role>
        </authorization-roles>
        <administrator-role><user>jmx</user></administrator-role>
        <basicRegistry><user name="jmx" password="%4$s"/>%5$s</basicRegistry>
      </server>
      """;

  private final int httpsPort = Ports.free();
  private final int iiopPort = Ports.free();
  private final Path server = base.resolve("servers/defaultServer");
  private final Path dropins = server.resolve("configDropins/overrides");
  private final Path messages = server.resolve("logs/messages.log");

  private int deployments;

  /** The flushes share a connection, because closing one takes two seconds. */
  private JMXConnector flusher;

  Liberty() throws IOException {}

  @Override
  void configure() throws IOException {
    Files.createDirectories(dropins);
    StringBuilder registry = new StringBuilder();
    Map<String, String> groups = new TreeMap<>();
    for (User user : users) {
      registry.append(
          "<user name=\"%s\" password=\"%s\"/>".formatted(user.name(), user.password()));
      String member = "<member name=\"%s\"/>".formatted(user.name());
      user.roles().forEach(role -> groups.merge(role, member, String::concat));
    }
    groups.forEach(
        (role, members) ->
            registry.append("<group name=\"%s\">%s</group>".formatted(role, members)));
    Files.writeString(
        server.resolve("server.xml"),
        SERVER_XML.formatted(
            Ports.HOST, httpPort, httpsPort, SECRET, registry, iiopPort, Ports.free()));
    Files.write(server.resolve("jvm.options"), jvmOptions);
    Files.writeString(server.resolve("bootstrap.properties"), "command.port=-1\n");
  }

  @Override
  ProcessBuilder command() throws IOException {
    Files.deleteIfExists(messages);
    flusher = null;
    ProcessBuilder command = new ProcessBuilder("sh", home.resolve("bin/server").toString(), "run");
    command.environment().put("WLP_USER_DIR", base.toString());
    return command;
  }

  @Override
  boolean isReady() throws IOException {
    // It calls itself ready before HTTPS, JMX and the ORB are.
    String log = log();
    return Stream.of(
            "CWWKF0011I", "defaultHttpEndpoint-ssl has been started", "CWWKX0103I", "CWWKI0001I")
        .allMatch(log::contains);
  }

  @Override
  public String log() throws IOException {
    return read(messages);
  }

  @Override
  public void deploy(Path archive) throws Exception {
    deploy(
        archive,
        Archives.usesCisternsTypes(archive) ? "<classloader classProviderRef=\"cistern\"/>" : "");
  }

  @Override
  public void deploy(WebArchive war, List<Path> drivers) throws Exception {
    String files =
        drivers.stream().map("<file name=\"%s\"/>"::formatted).collect(Collectors.joining());
    deploy(
        Archives.export(war),
        "<classloader><commonLibrary>" + files + "</commonLibrary></classloader>");
  }

  private void deploy(Path archive, String loader) throws Exception {
    String fileName = archive.getFileName().toString();
    String application = Archives.baseName(fileName);
    String xml =
        // A new id each time: Liberty deletes an old deployment's files, by id, in the background.
        "<server><application id=\"a%d\" name=\"%s\" location=\"%s\">%s</application></server>"
            .formatted(++deployments, application, archive.toAbsolutePath(), loader);
    change(() -> drop(fileName, xml), "CWWKZ0001I: Application " + application + " ");
  }

  @Override
  public void undeploy(String fileName) throws Exception {
    change(
        () -> Files.deleteIfExists(dropins.resolve(fileName + ".xml")),
        "CWWKZ0009I: The application " + Archives.baseName(fileName) + " ");
  }

  @Override
  @SuppressWarnings("BanJNDI") // The address is the test's own server.
  public JMXConnector jmx() throws Exception {

    URL jar = home.resolve("clients/restConnector.jar").toUri().toURL();
    return JMXConnectorFactory.connect(
        new JMXServiceURL(jmxAccess().url()),
        Map.of(
            JMXConnector.CREDENTIALS,
            new String[] {"jmx", SECRET},
            JMXConnectorFactory.PROTOCOL_PROVIDER_PACKAGES,
            "com.ibm.ws.jmx.connector.client",
            JMXConnectorFactory.PROTOCOL_PROVIDER_CLASS_LOADER,
            new URLClassLoader(new URL[] {jar}),
            "com.ibm.ws.jmx.connector.client.CUSTOM_SSLSOCKETFACTORY",
            tls().getSocketFactory()));
  }

  private SSLContext tls() throws Exception {
    Path keys = server.resolve("resources/security/key.p12");
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(KeyStore.getInstance(keys.toFile(), SECRET.toCharArray()));
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    return tls;
  }

  @Override
  public JmxAccess jmxAccess() {
    return new JmxAccess(
        "service:jmx:rest://localhost:" + httpsPort + "/IBMJMXConnectorREST",
        List.of(
            "-cp",
            file("clients/restConnector.jar").toString(),
            "-Djavax.net.ssl.trustStore=" + server.resolve("resources/security/key.p12"),
            "-Djavax.net.ssl.trustStorePassword=" + SECRET),
        List.of("jmx", SECRET));
  }

  @Override
  public int remoteEjbPort() {
    return iiopPort;
  }

  @Override
  Path setUpFile() {
    return SetUpFile.named("liberty.xml");
  }

  @Override
  void runSetUpFile(Path rar) throws Exception {
    Files.copy(rar, server.resolve("cistern.rar"));
    String include = "<server><include location=\"%s\"/></server>".formatted(setUpFile());
    change(() -> drop("cistern", include), "J2CA7001I");
  }

  @Override
  Path configFolder() {
    return server;
  }

  @Override
  public void bind(String pool, String block) throws Exception {
    change(() -> drop(pool, "<server>" + block + "</server>"), "");
  }

  @Override
  String withLogin(String block, String user, String password) {
    return block.replace(
        "</connectionFactory>",
        "<containerAuthData user=\"%s\" password=\"%s\"/></connectionFactory>"
            .formatted(user, password));
  }

  @Override
  public void bindServersOwn(String pool, Map<String, String> settings, String type, boolean xa)
      throws Exception {
    // Unshared unless the settings say so, or a request would keep its first connection and never
    // reach the pool again.
    bind(
        pool,
        """
        <dataSource jndiName="jdbc/%s" type="%s">
          <connectionManager enableSharingForDirectLookups="%8$s"/>
          <jdbcDriver %2$s="%s"><library><file name="%s"/></library></jdbcDriver>
          <properties url="%s" user="%s" password="%s"/>
        </dataSource>
        """
            .formatted(
                pool,
                xa ? "javax.sql.XADataSource" : "javax.sql.DataSource",
                type,
                settings.get("driverPath"),
                settings.get("url"),
                settings.get("username"),
                settings.get("password"),
                settings.getOrDefault("enableSharingForDirectLookups", "false")));
  }

  @Override
  public void flushServersOwn(String pool, boolean xa) throws Exception {
    flush(pool);
  }

  @Override
  public void unbindServersOwn(String pool, boolean xa) throws Exception {
    unbind(pool);
  }

  @Override
  public void unbind(String pool) throws Exception {
    change(() -> Files.deleteIfExists(dropins.resolve(pool + ".xml")), "");
  }

  @Override
  public void reconfigure(String pool, String setting, String value) throws Exception {
    String changed =
        read(dropins.resolve(pool + ".xml"))
            .replace(" poolName=", " %s=\"%s\" poolName=".formatted(setting, value));
    change(() -> drop(pool, changed), "");
  }

  @Override
  public void flush(String pool) throws Exception {
    if (flusher == null) {
      flusher = jmx();
    }
    MBeanServerConnection beans = flusher.getMBeanServerConnection();
    ObjectName managers =
        new ObjectName(
            "WebSphere:type=com.ibm.ws.jca.cm.mbean.ConnectionManagerMBean,jndiName=jdbc/"
                + pool
                + ",*");
    beans.invoke(
        beans.queryNames(managers, null).iterator().next(),
        "purgePoolContents",
        new Object[] {"normal"},
        new String[] {String.class.getName()});
  }

  @Override
  public void ping(String pool) throws Exception {
    URI uri =
        URI.create(
            "https://localhost:" + httpsPort + "/ibm/api/validation/connectionFactory/" + pool);
    String login = Base64.getEncoder().encodeToString(("jmx:" + SECRET).getBytes(UTF_8));
    HttpRequest request =
        HttpRequest.newBuilder(uri)
            .header("Authorization", "Basic " + login)
            .timeout(PATIENCE)
            .build();
    String report =
        HttpClient.newBuilder()
            .sslContext(tls())
            .build()
            .send(request, HttpResponse.BodyHandlers.ofString())
            .body();
    if (!report.matches("(?s).*\"successful\": ?true.*")) {
      throw new IllegalStateException(report);
    }
  }

  private Path drop(String id, String xml) throws IOException {
    Path whole = Files.writeString(base.resolve("next.xml"), xml);
    return Files.move(whole, dropins.resolve(id + ".xml"), StandardCopyOption.REPLACE_EXISTING);
  }

  /** Makes a change and waits until the server has applied it and logged the message. */
  private void change(Callable<?> edit, String message) throws Exception {
    int before = log().length();
    edit.call();
    await(message + "; see " + messages)
        .atMost(PATIENCE)
        .failFast(() -> log().substring(before).matches("(?s).*CWWKZ00(02|04|12|14)[EIW].*"))
        .until(() -> log().substring(before), s -> s.contains(message) && s.contains("CWWKG0017I"));
  }
}
