package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.Subscription;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whatever its listeners do, a pool spends a bounded share of log, threads and memory on them. */
class ListenerLimitsTest extends OneServer {
  private static final String MEGABYTE = "x".repeat(1 << 20);

  private final CompletableFuture<Boolean> gate = new CompletableFuture<>();
  private final AtomicInteger calls = new AtomicInteger();

  @AfterEach
  void openTheGate() {
    gate.complete(true);
  }

  private void waitAtTheGate(String channel, String message) {
    gate.join();
    calls.incrementAndGet();
  }

  @Test
  void listenersThatAlwaysThrowFillNoLog() {
    var redis = pool().template();
    for (int i = 0; i < 20; i++) {
      redis.subscribe(
          "c",
          (channel, message) -> {
            calls.incrementAndGet();
            throw new IllegalStateException("a listener's own fault");
          });
    }
    for (int i = 0; i < 50; i++) {
      admin.publish("c", "m");
    }
    until(() -> calls.get() == 1000);
    assertThat(logged.stream().filter(line -> line.contains("own fault")).count())
        .isBetween(1L, 10L);
  }

  @Test
  void thousandsOfListenersShareAFewThreadsAndOneCopyOfAMessage() {
    var redis = pool().template();
    AtomicInteger running = new AtomicInteger();
    AtomicInteger mostRunning = new AtomicInteger();
    for (int i = 0; i < 2000; i++) {
      redis.subscribe(
          "c",
          (channel, message) -> {
            mostRunning.accumulateAndGet(running.incrementAndGet(), Math::max);
            waitAtTheGate(channel, message);
            running.decrementAndGet();
          });
    }
    String large = "x".repeat(50_000);
    admin.publish("c", large);
    admin.publish("c", large);
    until(() -> running.get() >= 64);
    // Redis confirms this subscription after it has sent both messages.
    redis.subscribe("other", (channel, message) -> {});
    openTheGate();
    until(() -> calls.get() == 4000);
    assertThat(mostRunning).hasValue(64);
  }

  @Test
  void slowListenersShareOneBudgetAndCostAQuickListenerNoMessage() {
    var redis = pool().template();
    List<Subscription> slow = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      slow.add(redis.subscribe("slow" + i, this::waitAtTheGate));
    }
    AtomicInteger heard = new AtomicInteger();
    Subscription quick = redis.subscribeToPattern("*", (c, m) -> heard.incrementAndGet());
    for (int sent = 1; sent <= 120; sent++) {
      int expected = sent;
      admin.publish("slow" + sent % 10, MEGABYTE);
      until(() -> heard.get() == expected);
    }
    long dropped = slow.stream().mapToLong(Subscription::dropped).sum();
    assertThat(120 - dropped).as("64 MB that wait, and ten under way").isBetween(30L, 75L);
    assertThat(quick.dropped()).isZero();
    assertThat(logged.stream().filter(line -> line.contains("missed")).count()).isBetween(1L, 10L);
    openTheGate();
    until(() -> calls.get() == 120 - dropped);
  }
}
