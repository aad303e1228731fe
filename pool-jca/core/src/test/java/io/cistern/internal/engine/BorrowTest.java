package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import io.cistern.mbeans.PoolStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BorrowTest extends EngineFixture {
  @Test
  void aReturnedConnectionIsLentAgain() {
    startPinned();
    Slot<Stub> first = borrow("a");
    release(first);
    assertThat(borrow("a")).isSameAs(first);
    assertThat(status().borrowedCount()).isEqualTo(2);
    assertThat(first.connection().validations).hasValue(0);
  }

  @Test
  void anEndedLeaseCannotTouchTheNextOne() {
    startPinned("maxTotal=1");
    Slot<Stub> slot = borrow("a");
    long ended = slot.lease();
    release(slot);
    long next = borrow("a").lease();
    assertThat(slot.release(ended)).isFalse();
    assertThat(slot.beginReset(ended)).isFalse();
    assertThat(slot.revoke(ended, CloseReason.REVOKED)).isFalse();
    assertThat(slot.isHeld(ended)).isFalse();
    assertThat(slot.isHeld(next)).isTrue();
  }

  @Test
  void waitersAreServedInArrivalOrder() throws Exception {
    startPinned("maxTotal=1");
    Slot<Stub> slot = borrow("a");
    List<Future<Slot<Stub>>> queue = IntStream.range(0, 5).mapToObj(i -> queue("a")).toList();
    for (int i = 0; i < queue.size(); i++) {
      release(slot);
      slot = served(queue.get(i));
      assertThat(queue.subList(i + 1, queue.size())).noneMatch(Future::isDone);
    }
  }

  @Test
  void anOpenHandleGoesAheadOfNewBorrowersUntilTheyHaveWaitedTooLong() throws Exception {
    startPinned("maxTotal=1", "maxWaiters=2");
    Slot<Stub> slot = borrow("a");
    Waiter<Stub> overdue = join("a");
    pass(300);
    Waiter<Stub> recent = join("a");
    List<Waiter<Stub>> resuming =
        List.of(
            new Waiter<>(recent.since, recent.maxWait), new Waiter<>(recent.since, recent.maxWait));
    for (Waiter<Stub> waiter : resuming) {
      waiter.resumes = true;
      pool.blockingBorrow.join("a", waiter);
    }
    for (Waiter<Stub> next : List.of(overdue, resuming.get(0), resuming.get(1), recent)) {
      release(slot);
      assertThat(next.slot).isNotNull();
      slot = pool.blockingBorrow.leave(next);
    }
  }

  /** Brief leases and a long queue give newcomers the longest time that there is. */
  @Test
  void aThreadThatKeepsBorrowingOvertakesOnlyForAShortTime() throws Exception {
    startPinned("maxTotal=1");
    Slot<Stub> slot = pool.borrow("a");
    List<Waiter<Stub>> queue = IntStream.range(0, 1000).mapToObj(i -> join("a")).toList();
    release(slot);
    Waiter<Stub> poller = join("a");
    release(pool.blockingBorrow.leave(queue.get(0)));
    Waiter<Stub> overtaken = queue.get(1);

    int millis = 0;
    for (; overtaken.isWaiting() && millis < 1000; millis++) {
      Slot<Stub> snatched = pool.tryBorrow("a");
      assertThat(snatched).as("a newcomer's borrow after %d ms", millis).isSameAs(slot);
      passFrozen(Duration.ofMillis(1));
      pool.blockingBorrow.wokenUp(poller);
      release(snatched);
    }

    assertThat(millis).isEqualTo(50);
    assertThat(overtaken.slot).isSameAs(slot);
  }

  @Test
  void aBorrowerBeyondMaxWaitersIsRefusedAtOnceWithTheCounts() throws Exception {
    startPinned("maxTotal=1", "maxWaiters=2");
    Slot<Stub> slot = borrow("a");
    List<Future<Slot<Stub>>> waiting = List.of(queue("a"), queue("a"));

    BorrowException refusal = failure(borrowLater("a"));

    assertThat(refusal.kind()).isEqualTo(Kind.EXHAUSTED);
    assertThat(refusal).hasMessageContainingAll("maxWaiters", "1 active", "2 waiting", "Held by");
    assertThat(status().timeoutCount()).isEqualTo(1);
    release(slot);
    served(waiting.get(0));
    assertThat(queue("a")).isNotDone();
  }

  @Test
  void borrowersForWhomThereIsRoomDoNotCountAgainstMaxWaiters() {
    connector.onOpen = key -> hang.await();
    startPinned("maxWaiters=2");
    assertThat(IntStream.range(0, 20).mapToObj(i -> join("a")).filter(Waiter::isWaiting))
        .hasSize(12);
  }

  @Test
  void borrowersOfConnectionsThatAwaitValidationDoNotCountAgainstMaxWaiters() {
    startPinned("maxWaiters=2");
    makeIdle("a", 10);
    pass(800);
    connector.onValidate = stub -> hang.await();
    assertThat(IntStream.range(0, 20).mapToObj(i -> join("a")).filter(Waiter::isWaiting))
        .hasSize(12);
  }

  @Test
  void withMaxWaitersOfZeroABorrowStillConnects() {
    startPinned("maxTotal=1", "maxWaiters=0");
    borrow("a");
    assertThat(failure(borrowLater("a")).kind()).isEqualTo(Kind.EXHAUSTED);
  }

  @Test
  void aTimeoutNamesThePoolTheKeyTheCountsAndTheHolders() throws Exception {
    startPinned("maxTotal=1", "maxWaitMillis=1000");
    pool.borrow("a");
    Future<Slot<Stub>> waiting = queue("a");
    pass(900);
    assertThat(waiting).isNotDone();
    pass(100);
    assertThat(failure(waiting))
        .hasMessageContainingAll(
            "Pool \"test\"",
            "key \"a\"",
            "1000 ms",
            "1 active",
            "0 idle",
            "1 waiting",
            "maxTotal 1",
            Thread.currentThread().getName());
    assertThat(status().timeoutCount()).isEqualTo(1);
    assertThat(status().numWaiters()).isZero();
  }

  @Test
  void anInterruptedWaiterKeepsItsFlagAndTheConnectionGoesToTheNext() throws Exception {
    startPinned("maxTotal=1");
    for (int round = 0; round < 100; round++) {
      Slot<Stub> slot = borrow("a");
      AtomicReference<Object> outcome = new AtomicReference<>();
      Thread first =
          new Thread(
              () -> {
                try {
                  outcome.set(pool.borrow("a"));
                } catch (BorrowException e) {
                  outcome.set(e.kind() + " " + Thread.currentThread().isInterrupted());
                }
              });
      first.start();
      eventually(() -> assertThat(status().numWaiters()).isEqualTo(1));
      Future<Slot<Stub>> second = queue("a");
      first.interrupt();
      release(slot);
      first.join();
      assertThat(outcome).hasValue("INTERRUPTED true");
      release(served(second));
    }
  }

  @Test
  void aFailingPoolOpensUpToItsCapAndThenRefusesAtOnce() {
    startPinned("maxTotal=2", "blockWhenExhausted=false");
    borrow("a", 2);
    assertThat(failure(borrowLater("a")).kind()).isEqualTo(Kind.EXHAUSTED);
  }

  @Test
  void aWaitOfZeroStillConnects() {
    startPinned("maxTotal=1", "maxWaitMillis=0");
    borrow("a");
    assertThat(failure(borrowLater("a")).kind()).isEqualTo(Kind.EXHAUSTED);
  }

  @Test
  void aGrowingPoolPassesItsCapAndShrinksBack() {
    startPinned("maxTotal=2", "whenExhaustedAction=2");
    makeIdle("a", 5);
    pass(100);
    awaitOpen(2);
  }

  @Test
  void aSuspendedPoolLendsNothingUntilItIsResumed() throws Exception {
    startPinned();
    makeIdle("a", 1);
    pool.setSuspended(true);
    Future<Slot<Stub>> waiting = queue("a");
    pass(300);
    assertThat(waiting).isNotDone();
    assertThat(status().health()).isEqualTo("SUSPENDED");
    pool.setSuspended(false);
    served(waiting);
  }

  @Test
  void raisingTheCapServesWaitersAndLoweringItClosesTheSurplus() throws Exception {
    startPinned("maxTotal=1");
    Slot<Stub> first = borrow("a");
    Future<Slot<Stub>> waiting = queue("a");
    pool.reconfigure(configuration("maxTotal=2").values());
    Slot<Stub> second = served(waiting);
    pool.reconfigure(configuration("maxTotal=1").values());
    release(first);
    release(second);
    awaitOpen(1);
  }

  @Test
  void clearClosesIdleConnectionsNowAndBorrowedOnesOnReturn() {
    startPinned();
    assertThat(pool.clear(CloseReason.CLEARED)).isEqualTo(new Cleared(0, 0));
    List<Slot<Stub>> slots = borrow("a", 3);
    release(slots.get(0));
    assertThat(pool.clear(CloseReason.CLEARED)).isEqualTo(new Cleared(1, 2));
    awaitOpen(2);
    release(slots.get(1));
    release(slots.get(2));
    assertThat(borrow("a")).isNotIn(slots);
    awaitOpen(1);
  }

  @Test
  void countsNeverGoNegativeOrAboveTheCapAndNothingIsLentTwice() throws Exception {
    pool =
        KeyedPool.start(
            configuration("maxTotal=3").values(),
            connector,
            new PoolListener() {},
            PoolRuntime.standalone());
    Set<Stub> lent = ConcurrentHashMap.newKeySet();
    ExecutorService threads = Executors.newFixedThreadPool(8);
    List<Future<?>> borrowers = new ArrayList<>();
    for (int thread = 0; thread < 8; thread++) {
      String key = "key" + thread % 2;
      borrowers.add(
          threads.submit(
              () -> {
                for (int i = 0; i < 20_000; i++) {
                  Slot<Stub> slot = pool.borrow(key);
                  long lease = slot.lease();
                  assertThat(
                          lent.add(slot.connection())
                              && slot.connection().key.equals(key)
                              && slot.connection().closes.get() == 0)
                      .isTrue();
                  lent.remove(slot.connection());
                  slot.release(lease);
                }
                return null;
              }));
    }
    for (int round = 0; !borrowers.stream().allMatch(Future::isDone); round++) {
      PoolStatus seen = status();
      assertThat(seen.numActive()).isBetween(0, 3);
      assertThat(seen.numIdle()).isBetween(0, 3 - seen.numActive());
      if (round % 500 == 0) {
        pool.clear(CloseReason.CLEARED);
      }
    }
    for (Future<?> borrower : borrowers) {
      borrower.get();
    }
    threads.shutdown();
    assertThat(status().borrowedCount()).isEqualTo(160_000);
    assertThat(connector.mostOpen.get()).isLessThanOrEqualTo(3);
    pool.close();
  }

  @Test
  void shutdownTurnsWaitersAwayNamesTheHoldersAndClosesEverything() throws Exception {
    startPinned("maxTotal=1", "shutdownWaitMillis=50");
    Slot<Stub> slot = pool.borrow("a");
    long lease = slot.lease();
    Future<Slot<Stub>> waiting = queue("a");
    pool.close();
    assertThat(failure(waiting).kind()).isEqualTo(Kind.CLOSED);
    assertThat(failure(borrowLater("a")).kind()).isEqualTo(Kind.CLOSED);
    assertThat(events)
        .singleElement()
        .asString()
        .contains("never returned", Thread.currentThread().getName());
    assertThat(slot.isHeld(lease)).isFalse();
    assertThat(slot.connection().aborted).isTrue();
  }

  @Test
  void shutdownWaitsForABorrowerWhoReturnsInTime() throws Exception {
    startPinned("shutdownWaitMillis=60000");
    Slot<Stub> slot = borrow("a");
    CompletableFuture<Void> closing = CompletableFuture.runAsync(pool::close);
    eventually(() -> assertThat(status().health()).isEqualTo("CLOSED"));
    release(slot);
    closing.get(10, TimeUnit.SECONDS);
    assertThat(slot.connection().aborted).isFalse();
    assertThat(events).isEmpty();
  }

  @Test
  void shutdownDuringStartUpIsBoundedAndClosesTheLateConnections() {
    connector.onOpen = key -> hang.await();
    startPinned("initialSize=2", "validationQueryTimeout=1");
    eventually(() -> assertThat(connector.attempts).hasValue(2));
    pool.close();
    hang.countDown();
    eventually(
        () -> assertThat(connector.opened).hasSize(2).allMatch(stub -> stub.closes.get() == 1));
  }
}
