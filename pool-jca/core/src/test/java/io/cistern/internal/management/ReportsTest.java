package io.cistern.internal.management;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.mbeans.Notifications;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import javax.management.JMException;
import javax.management.Notification;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Notifications and flight recorder events. */
class ReportsTest extends ManagedFixture {
  private final List<Notification> heard = new CopyOnWriteArrayList<>();

  @Test
  void exhaustionIsReportedOnceInTenSecondsWithACountOfTheRest() throws Exception {
    listen("maxTotal=1", "whenExhaustedAction=FAIL", "leakThresholdMillis=1000");
    borrow("a");
    for (int i = 0; i < 50; i++) {
      failure(borrowLater("a"));
    }
    // Reports keep their order, so all fifty have been dealt with once the leak is heard.
    passUntil(() -> assertThat(messages(Notifications.LEAK)).hasSize(1));
    assertThat(messages(Notifications.EXHAUSTED)).hasSize(1);

    pass(10_000);
    failure(borrowLater("a"));
    eventually(() -> assertThat(messages(Notifications.EXHAUSTED)).hasSize(2));
    assertThat(messages(Notifications.EXHAUSTED).get(1))
        .contains("Held by thread")
        .endsWith("(49 more like this were not reported)");
    assertThat(heard).extracting(Notification::getSequenceNumber).containsExactly(1L, 2L, 3L);
    assertThat(heard).extracting(Notification::getSource).containsOnly(NAME);
  }

  @Test
  void aFloodOfLeaksIsCountedInFullAndReportedInPart() throws Exception {
    listen("maxTotal=30", "whenExhaustedAction=FAIL", "leakThresholdMillis=1000");
    borrow("a", 30);
    passUntil(() -> assertThat(bean.getLeakCount()).isEqualTo(30));
    failure(borrowLater("a"));
    eventually(() -> assertThat(messages(Notifications.EXHAUSTED)).hasSize(1));
    assertThat(messages(Notifications.LEAK)).hasSize(10);
  }

  @Test
  void anOutageAndItsEndAreEachReportedOnce() throws Exception {
    listen("minIdle=1");
    connector.onOpen =
        key -> {
          throw new IOException("no route");
        };
    pool.pin("a");
    passUntil(() -> assertThat(connector.attempts).hasValueGreaterThan(4));
    assertThat(bean.getHealth()).isEqualTo("DOWN");
    assertThat(bean.explain()).contains("is DOWN", "no route");

    connector.onOpen = key -> {};
    passUntil(() -> assertThat(messages(Notifications.RECOVERY)).isNotEmpty());
    assertThat(heard)
        .extracting(Notification::getType)
        .containsExactly(Notifications.OUTAGE, Notifications.RECOVERY);
    assertThat(bean.getHealth()).isEqualTo("UP");
  }

  @Test
  void aRecordingHasSlowBorrowsConnectsEvictionsAndLeaks(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("pool.jfr");
    try (Recording recording = new Recording()) {
      recording.start();
      listen("maxTotal=1", "leakThresholdMillis=1000", "maxWaitMillis=-1");
      Slot<Stub> held = borrow("a");
      Future<Slot<Stub>> waiter = queue("a");
      pass(1500);
      release(held);
      release(served(waiter));
      bean.clear();
      eventually(
          () -> {
            recording.dump(file);
            assertThat(recorded(file, "Eviction")).isNotEmpty();
            assertThat(recorded(file, "Leak")).isNotEmpty();
          });
    }
    assertThat(recorded(file, "Connect")).singleElement().matches(e -> e.getBoolean("opened"));
    assertThat(recorded(file, "Eviction").get(0).getString("reason")).isEqualTo("CLEARED");
    assertThat(recorded(file, "Leak").get(0).getString("message")).contains("thread");
    assertThat(recorded(file, "SlowBorrow"))
        .singleElement()
        .satisfies(
            event -> {
              assertThat(event.getString("pool")).isEqualTo("test");
              assertThat(event.getString("key")).isEqualTo("a");
              assertThat(event.getDuration("waited")).hasMillis(1500);
              assertThat(event.getBoolean("served")).isTrue();
              assertThat(event.getStackTrace().toString()).contains("borrow");
            });
  }

  private void listen(String... settings) throws JMException {
    manage(settings);
    SERVER.addNotificationListener(NAME, (sent, unused) -> heard.add(sent), null, null);
  }

  private List<String> messages(String type) {
    return heard.stream()
        .filter(sent -> sent.getType().equals(type))
        .map(Notification::getMessage)
        .toList();
  }

  private static List<RecordedEvent> recorded(Path file, String name) throws IOException {
    return RecordingFile.readAllEvents(file).stream()
        .filter(event -> event.getEventType().getName().equals("io.cistern." + name))
        .toList();
  }
}
