package io.cistern.servers.management;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.ejb.PoolAdmin;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.test.Ports;
import io.cistern.test.Programs;
import java.io.File;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

abstract class RoleChecks {
  private static final List<String> METHODS =
      Arrays.stream(PoolAdmin.class.getMethods()).map(Method::getName).toList();
  private static final Set<String> READS =
      Set.of(
          "pools",
          "history",
          "keys",
          "connections",
          "settings",
          "statements",
          "details",
          "operations");

  @ParameterizedTest
  @ValueSource(strings = {"local", "remote"})
  void anAdminMayDoEverything(String view) throws Exception {
    Map<String, String> outcomes = callAs(Users.ADMIN, view);
    assertThat(allowed(outcomes)).isEqualTo(outcomes.keySet());
    assertThat(outcomes.get("pools")).contains("PoolSummary[id=managed, ", "maxTotal=2");
    assertThat(outcomes.get("keys")).contains("KeyStatus[key=first");
    assertThat(outcomes.get("settings")).contains("SettingInfo[name=maxTotal, value=10");
    assertThat(outcomes.get("suspend")).contains("suspended; borrowers wait");
    assertThat(outcomes.get("closeConnection")).contains("PoolAdminException", "no connection -1");
    assertThat(outcomes.get("closeLease")).contains("PoolAdminException", "no connection -1");
    assertThat(outcomes.get("invoke")).contains("PoolAdminException", "no further operation");
    assertThat(outcomes.get("clearTenant")).contains("tenant \"first\": clear closed");
    assertThat(outcomes.values())
        .filteredOn(outcome -> outcome.matches("[\\w.]+Exception.*"))
        .hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"local", "remote"})
  void aMonitorMayOnlyRead(String view) throws Exception {
    Map<String, String> outcomes = callAs(Users.MONITOR, view);
    assertThat(allowed(outcomes)).as("%s", outcomes).isEqualTo(READS);
    READS.forEach(read -> assertThat(outcomes.get(read)).startsWith("["));
  }

  @ParameterizedTest
  @ValueSource(strings = {"local", "remote"})
  void anyoneElseIsRefused(String view) throws Exception {
    assertThat(allowed(callAs(Users.OUTSIDER, view))).isEmpty();
    assertThat(allowed(call(Client.anonymous(), "/anonymous", view))).isEmpty();
  }

  @Test
  @DisabledIfSystemProperty(
      named = "server",
      matches = "liberty",
      disabledReason = "Liberty has no client library for a plain JVM")
  void aClientInAnotherProcessNeedsOnlyTheClientJarAndKeepsItsRole() throws Exception {
    AppServer server = AppServer.current();
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8"));
    Path library = server.file("bin/client/jboss-client.jar");
    if (!server.name().equals("wildfly")) {
      library = server.file("glassfish/lib/gf-client.jar");
      // The client's ORB reflects on the same parts of the JDK as the server's.
      Pattern.compile("--add-(opens|exports)=[^<]+")
          .matcher(Files.readString(server.file("glassfish/domains/domain1/config/domain.xml")))
          .results()
          .forEach(option -> command.add(option.group()));
      command.add(
          "-Djava.security.auth.login.config="
              + server.file("glassfish/lib/appclient/appclientlogin.conf"));
    }
    String classPath =
        String.join(
            File.pathSeparator,
            library.toString(),
            Archives.jarOf(PoolAdmin.class).toString().replaceFirst("\\.jar$", "-client.jar"),
            Archives.jarOf(PoolMXBean.class).toString(),
            Archives.jarOf(RemoteAdminClient.class).toString());
    command.addAll(List.of("-cp", classPath, RemoteAdminClient.class.getName()));
    command.addAll(List.of(server.name(), Ports.HOST, "" + server.remoteEjbPort()));
    command.addAll(List.of(Users.MONITOR, Users.PASSWORD, Stage.TWIN));

    String output = Programs.run(Path.of("target"), command);

    Map<String, String> outcomes = Stage.outcomes(output);
    outcomes.keySet().retainAll(METHODS);
    assertThat(outcomes).as(output).hasSameSizeAs(METHODS);
    assertThat(allowed(outcomes)).as(output).isEqualTo(READS);
    assertThat(outcomes.get("pools")).contains("PoolSummary[id=managed, ", "maxTotal=2");
    READS.forEach(read -> assertThat(outcomes.get(read)).startsWith("["));
  }

  private static Set<String> allowed(Map<String, String> outcomes) {
    Set<String> allowed = new TreeSet<>(outcomes.keySet());
    allowed.removeIf(method -> outcomes.get(method).startsWith("jakarta.ejb.EJBAccessException"));
    return allowed;
  }

  private static Map<String, String> callAs(String user, String view) throws Exception {
    return call(Client.login(user, Users.PASSWORD), "/authenticated", view);
  }

  private static Map<String, String> call(Client client, String path, String view)
      throws Exception {
    Map<String, String> outcomes =
        Stage.outcomes(
            Client.accepted(client.get(Stage.path(path), "view", view, "pool", Stage.TWIN)));
    assertThat(outcomes).hasSameSizeAs(METHODS);
    return outcomes;
  }
}
