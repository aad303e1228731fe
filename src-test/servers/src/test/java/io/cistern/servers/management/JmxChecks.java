package io.cistern.servers.management;

import static io.cistern.servers.management.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.Notifications;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.SubPoolMXBean;
import io.cistern.servers.Applications;
import io.cistern.servers.app.Cache;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.management.JMX;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import jdk.jfr.consumer.RecordingFile;
import jdk.management.jfr.FlightRecorderMXBean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

abstract class JmxChecks {
  private static final String CLIENT =
      "src/test/java/" + PlainJmxClient.class.getName().replace('.', '/') + ".java";

  private final Stage stage;
  private Path output;
  private Process client;

  JmxChecks(Stage stage) {
    this.stage = stage;
  }

  @Test
  void aClientWithoutCisternsClassesCanUseEverything(@TempDir Path folder) throws Exception {
    startClient(folder, Stage.POOL);
    try {
      awaitLine("listening");
      loseAndRegainTheDatabase();
      leakAndExhaust();
      letClientFinish();
    } finally {
      client.destroyForcibly();
    }

    Map<String, String> seen = Stage.outcomes(Files.readString(output));
    assertThat(seen)
        .containsKeys(members("Pool.", PoolMXBean.class))
        .containsKeys(members("SubPool.", SubPoolMXBean.class))
        .containsEntry("cistern-classes", "false")
        .containsEntry("SubPool.NumActive", "1")
        .containsEntry("Pool.NumActive", "1")
        .containsEntry("Pool.Health", "UP")
        .containsEntry("Pool.configure[name, value]", "Pool \"managed\": maxKeys is now 77");
    assertThat(seen.get("Pool.listConnectionsWithStacks[]"))
        .contains("holder=forgetful", "holdUntilInterrupted");
    assertThat(seen.get("Pool.closeConnection[id]")).contains("closed connection");
    assertThat(seen.get("Pool.closeConnection[id, lease]")).contains("has no connection");
    assertThat(seen.get("Pool.clearTenant[tenant]")).contains("no live tenant");
    assertThat(seen.get("refused MaxTotal")).contains("maxTotal is 0");
    assertThat(seen).containsKey("refused Url");
    assertThat(Files.readString(output)).doesNotContain(stage.database.password());
    eventually()
        .until(
            stage.server::log,
            log -> log.contains("maxKeys is now 77") && log.contains("maxTotal is 0"));
  }

  @Test
  void itCanUseEverythingOfARedisPoolToo(@TempDir Path folder) throws Exception {
    Backends.redis().cli("acl", "setuser", "steered", "on", ">steered-Secret", "+@all");
    stage.server.bindRedis(
        "steered",
        Map.of("url", Backends.redis().url().replace("//", "//steered:steered-Secret@")));
    stage.server.deploy(Archives.export(Applications.war("steered")));
    Applications.call("steered", Cache.class, "hold", "redis/steered");
    startClient(folder, "steered");
    try {
      letClientFinish();
      Applications.call("steered", Cache.class, "release");
    } finally {
      client.destroyForcibly();
      stage.server.undeploy("steered.war");
    }

    Map<String, String> seen = Stage.outcomes(Files.readString(output));
    assertThat(seen)
        .containsKeys(members("Pool.", PoolMXBean.class))
        .containsKeys(members("SubPool.", SubPoolMXBean.class))
        .containsEntry("Pool.Kind", "Redis")
        .containsEntry("Pool.NumActive", "1")
        .containsEntry("Pool.Health", "UP");
    assertThat(seen.get("Pool.closeConnection[id]")).contains("closed connection");
    assertThat(Files.readString(output)).doesNotContain("steered-Secret");
  }

  @Test
  void aFlightRecordingOfTheServerHasThePoolsEvents(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("server.jfr");
    try (JMXConnector jmx = stage.server.jmx()) {
      FlightRecorderMXBean recorder =
          JMX.newMXBeanProxy(
              jmx.getMBeanServerConnection(),
              new ObjectName(FlightRecorderMXBean.MXBEAN_NAME),
              FlightRecorderMXBean.class);
      long recording = recorder.newRecording();
      try {
        recorder.startRecording(recording);
        stage.admin.operate("clear", "pool", Stage.POOL);
        assertThat(stage.borrow()).isEmpty();
        eventually()
            .untilAsserted(
                () -> {
                  recorder.copyTo(recording, file.toString());
                  assertThat(RecordingFile.readAllEvents(file))
                      .filteredOn(
                          event -> event.getEventType().getName().equals("io.cistern.Connect"))
                      .anyMatch(event -> event.getString("pool").equals(Stage.POOL));
                });
      } finally {
        recorder.closeRecording(recording);
      }
    }
  }

  @Test
  void aConnectionInATransactionSaysSo() throws Exception {
    assertThat(stage.tell("explainInTransaction", "pool", Stage.POOL))
        .contains("1 borrowed", "s by thread", "in a transaction");
  }

  private void loseAndRegainTheDatabase() throws Exception {
    stage.configure("maxWaitMillis", 300);
    stage.database.kill();
    try {
      stage.admin.operate("clear", "pool", Stage.POOL);
      eventually().until(() -> !stage.borrow().isEmpty() && heard(Notifications.OUTAGE));
    } finally {
      stage.database.restart();
    }
    eventually().until(() -> stage.borrow().isEmpty());
    assertThat(awaitLine(Notifications.RECOVERY)).contains("can connect again");
  }

  private void leakAndExhaust() throws Exception {
    stage.configure("maxWaitMillis", 30_000);
    stage.configure("maxTotal", 1);
    stage.configure("leakThresholdMillis", 200);
    stage.hold("forgetful");
    assertThat(awaitLine(Notifications.LEAK)).contains("forgetful");
    stage.configure("maxWaitMillis", 100);
    // The outage may have used up this period's one report.
    eventually()
        .until(
            () -> !stage.borrow().isEmpty() && line(Notifications.EXHAUSTED).contains("forgetful"));
  }

  private void letClientFinish() throws Exception {
    client.getOutputStream().close();
    assertThat(client.waitFor(Stage.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    assertThat(client.exitValue()).as(Files.readString(output)).isZero();
  }

  private void startClient(Path folder, String pool) throws Exception {
    AppServer.JmxAccess access = stage.server.jmxAccess();
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-XX:TieredStopAtLevel=1");
    command.addAll(access.jvmOptions());
    command.addAll(List.of(Path.of(CLIENT).toAbsolutePath().toString(), access.url(), pool));
    command.addAll(access.credentials());
    output = folder.resolve("output");
    client =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
  }

  private String awaitLine(String name) {
    eventually().alias(name).until(() -> heard(name));
    return line(name);
  }

  private boolean heard(String name) {
    return !line(name).isEmpty();
  }

  private String line(String name) {
    try {
      String text = Files.readString(output);
      assertThat(client.isAlive()).as(text).isTrue();
      return Stage.outcomes(text.substring(0, text.lastIndexOf('\n') + 1)).getOrDefault(name, "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The attributes and operations that the contract promises, as the client names them. */
  private static String[] members(String prefix, Class<?> contract) {
    return Arrays.stream(contract.getMethods())
        .map(
            method ->
                method.getName().matches("[gs]et[A-Z].*")
                    ? method.getName().substring(3)
                    : method.getName()
                        + Arrays.stream(method.getParameters()).map(p -> p.getName()).toList())
        .map(prefix::concat)
        .toArray(String[]::new);
  }
}
