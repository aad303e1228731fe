package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.engine.StubConnector.Stub;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AsyncBorrowTest extends EngineFixture {
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

  @AfterEach
  void stopTimer() {
    timer.shutdownNow();
  }

  private CompletableFuture<Slot<Stub>> borrowAsync(String key) {
    return pool.borrowAsync(key, Duration.ofMinutes(1), timer);
  }

  @Test
  void bothKindsOfBorrowAreServedInTheOrderOfTheirArrival() throws Exception {
    start("maxTotal=1");
    Slot<Stub> held = borrow("a");
    List<Future<Slot<Stub>>> queue = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      queue.add(i % 2 == 0 ? borrowAsync("a") : queue("a"));
    }
    while (!queue.isEmpty()) {
      assertThat(queue).noneMatch(Future::isDone);
      release(held);
      held = served(queue.remove(0));
    }
    release(held);
  }

  @Test
  void aFirstWaiterThatWatchesThePaceOfItsQueueSleepsBetweenItsLooks() {
    connector.onOpen = key -> passFrozen(Duration.ofMillis(100));
    startPinned("maxTotal=50");
    borrow("a");
    connector.onOpen = key -> hang.await();
    ScheduledThreadPoolExecutor steps = new ScheduledThreadPoolExecutor(1);
    try {
      long start = System.nanoTime();
      for (int i = 0; i < 3; i++) {
        assertThat(pool.borrowAsync("a", Duration.ofMinutes(1), steps)).isNotDone();
      }
      eventually(() -> assertThat(steps.getCompletedTaskCount()).isGreaterThan(20));
      long looks = steps.getCompletedTaskCount();
      // The first waiter looks every 5 ms, and the others at most every 50 ms.
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThan(Duration.ofMillis(looks));
    } finally {
      steps.shutdownNow();
    }
  }

  @Test
  void aBorrowEndsAtItsDeadline() {
    start("maxTotal=1");
    borrow("a");
    CompletableFuture<Slot<Stub>> late = pool.borrowAsync("a", Duration.ofSeconds(5), timer);
    pass(4900);
    assertThat(late).isNotDone();
    pass(100);
    assertThat(failure(late).kind()).isEqualTo(Kind.TIMEOUT);
    assertThat(status().numWaiters()).isZero();
  }

  @Test
  void aCancelledBorrowLeavesTheQueue() {
    start("maxTotal=1");
    borrow("a");
    borrowAsync("a").cancel(false);
    eventually(() -> assertThat(status().numWaiters()).isZero());
  }

  @Test
  void aCancelThatRacesWithAReturnLosesNoConnection() throws Exception {
    start("maxTotal=1");
    for (int i = 0; i < 500; i++) {
      Slot<Stub> held = served(borrowAsync("a"));
      CompletableFuture<Slot<Stub>> next = borrowAsync("a");
      release(held);
      if (!next.cancel(false)) {
        release(next.get());
      }
    }
    eventually(() -> assertThat(status().numIdle()).isOne());
    assertThat(connector.opened).hasSize(1);
  }

  @Test
  void thousandsWaitOnOneThreadAndTakeTurns() throws Exception {
    start("maxTotal=2");
    List<Slot<Stub>> held = borrow("a", 2);
    CompletableFuture<?>[] turns =
        Stream.generate(() -> borrowAsync("a").thenAccept(EngineFixture::release))
            .limit(5000)
            .toArray(CompletableFuture[]::new);
    assertThat(status().numWaiters()).isEqualTo(5000);
    held.forEach(EngineFixture::release);
    passUntil(() -> assertThat(CompletableFuture.allOf(turns)).isCompleted());
  }

  @Test
  void maxWaitersAndClosingEndABorrow() {
    start("maxTotal=1", "maxWaiters=1");
    borrow("a");
    CompletableFuture<Slot<Stub>> waiting = borrowAsync("a");
    assertThat(failure(borrowAsync("a")).kind()).isEqualTo(Kind.EXHAUSTED);
    pool.close();
    assertThat(failure(waiting).kind()).isEqualTo(Kind.CLOSED);
  }
}
