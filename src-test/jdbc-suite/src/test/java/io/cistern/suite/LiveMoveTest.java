package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.Notifications;
import io.cistern.test.Relay;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The operation {@code reload} moves a running pool to the place that its file names. */
class LiveMoveTest extends HostsFixture {
  @TempDir Path folder;

  LiveMoveTest() {
    super(postgresPair());
  }

  private Path write(String... lines) throws Exception {
    List<String> all =
        new ArrayList<>(
            List.of("poolName=suite", "username=" + database.username(), "shutdownWaitMillis=0"));
    all.addAll(List.of(lines));
    if (all.stream().noneMatch(line -> line.startsWith("password="))) {
      all.add("password=" + database.password());
    }
    return Files.write(folder.resolve("pool.properties"), all);
  }

  private void startFromFile(String... lines) throws Exception {
    Properties settings = new Properties();
    settings.setProperty("configFile", write(lines).toString());
    pool = new CisternDataSource(settings);
    listen();
  }

  @Test
  void noRequestFailsAndOldConnectionsFinish() throws Exception {
    String table = newTable();
    startFromFile("url=" + database.url(relay.port()));
    Writers writers = new Writers(pool, table, threads);
    try (Relay elsewhere = Relay.to(database.port())) {
      try (Connection old = pool.getConnection()) {
        old.setAutoCommit(false);
        execute(old, "insert into " + table + " values (-1)");
        write("url=" + database.url(elsewhere.port()), "maxTotal=7");
        assertThat(mbean.reload()).contains("maxTotal", "url", "passed its test");
        writers.awaitEach();
        eventually(() -> assertThat(relay.open()).isEqualTo(1));
        old.commit();
      }
      eventually(() -> assertThat(relay.open()).isZero());
      assertThat(mbean.getUrl()).isEqualTo(database.url(elsewhere.port()));
      assertThat(mbean.getMaxTotal()).isEqualTo(7);

      write("url=" + url(), "hosts=" + hosts(), "maxTotal=7");
      mbean.reload();
      writers.awaitEach();
      eventually(() -> assertThat(elsewhere.open()).isZero());
    }
    writers.stop();
    assertThat(status(firstHost).current()).isTrue();
    assertThat(writers.failed).isEmpty();
    assertThat(writers.failedBorrows).isEmpty();
    assertThat(writers.storedOn(database)).contains(-1).containsAll(writers.acknowledged);
    assertThat(messagesOf(Notifications.SWITCH)).hasSize(2);
  }

  @Test
  void aBadFileChangesNothing() throws Exception {
    String good = "url=" + database.url(relay.port());
    startFromFile(good);
    warm(1);
    Map<String, String> before = mbean.getSettings();
    Map<List<String>, String> bad =
        Map.of(
            List.of("url=" + database.url(relay.port(), "missing"), "maxTotal=3"),
                "failed its test",
            List.of("url=" + second.url()), "it is a replica",
            List.of("url=" + url(), "hosts=" + secondHost), "No host is writable",
            List.of("url=" + url()), "hosts is not set",
            List.of("url=" + database.url() + "?password=wrong-Secret-2"), "authentication failed",
            List.of(good, "password=wrong-Secret-2"), "authentication failed",
            List.of("url=" + database.url(relay.port(), "{key}")), "{key}",
            List.of("url=" + database.url(), "defaultSchema=other"), "defaultSchema cannot change",
            List.of(good, "maxTotl=3"), "maxTotal? Nothing has changed",
            List.of(), "url is required");
    for (Map.Entry<List<String>, String> file : bad.entrySet()) {
      write(file.getKey().toArray(String[]::new));
      assertThatIllegalArgumentException()
          .isThrownBy(mbean::reload)
          .withMessageContaining(file.getValue())
          .withMessageNotContaining("wrong-Secret-2");
    }
    Files.delete(folder.resolve("pool.properties"));
    assertThatIllegalArgumentException()
        .isThrownBy(mbean::reload)
        .withMessageContaining("cannot be read");

    assertThat(mbean.getSettings()).isEqualTo(before);
    assertThat(mbean.getDestroyedCount()).isZero();
    assertThat(portOfNextConnection()).isEqualTo(database.port());
    assertThat(log).noneMatch(line -> line.contains("wrong-Secret-2"));
    eventually(() -> assertThat(secondRelay.open()).isZero());
  }

  @Test
  void anUnchangedFileKeepsConnectionsAndAnOperatorsChanges() throws Exception {
    startFromFile("url=" + database.url(), "maxTotal=5");
    warm(1);
    mbean.setMaxTotal(8);
    assertThat(mbean.reload()).contains("no change");
    assertThat(mbean.getMaxTotal()).isEqualTo(8);
    assertThat(mbean.getDestroyedCount()).isZero();
  }

  @Test
  void jmxCannotNameThePlace() throws Exception {
    startOnHosts();
    for (String name : List.of("url", "hosts", "configFile")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> mbean.configure(name, secondHost))
          .withMessageContaining("cannot change");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(mbean::reload)
        .withMessageContaining("no configFile");
  }
}
