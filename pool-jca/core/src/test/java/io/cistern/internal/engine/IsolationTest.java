package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Health;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Keys that hang or fail, or that a full server refuses, beside keys that work. */
class IsolationTest extends EngineFixture {
  private void letSilentKeysHang() {
    connector.onOpen =
        key -> {
          if (key.startsWith("silent")) {
            hang.await();
          }
        };
  }

  private void flood() {
    IntStream.range(0, 40).forEach(i -> join("silent" + i));
    for (int tick = 0; tick < 30; tick++) {
      eventually(() -> assertThat(connector.open).hasValue(status().numIdle()));
      pass(100);
    }
  }

  @Test
  void silentKeysLeaveTheIdleConnectionsOfOtherKeysAlone() {
    letSilentKeysHang();
    start();
    IntStream.range(0, 10).forEach(i -> makeIdle("healthy" + i, 1));
    flood();
    assertThat(status().numIdle()).isEqualTo(8);
  }

  @Test
  void silentKeysLeaveTheFreePlacesToAKeyThatWorks() {
    letSilentKeysHang();
    start();
    makeIdle("healthy", 1);
    flood();
    assertThat(borrow("healthy", 8)).hasSize(8);
  }

  /** Gives each key one idle connection that needs validation, and silences the "silent" keys. */
  private void silenceAShard(int silentKeys) {
    start();
    makeIdle("healthy", 1);
    IntStream.range(0, silentKeys).forEach(i -> makeIdle("silent" + i, 1));
    pass(700);
    letSilentKeysHang();
    connector.onValidate = stub -> connector.onOpen.run(stub.key);
  }

  @Test
  void keysWhoseValidationsHangLeaveAHealthyKeyItsIdleConnection() {
    silenceAShard(8);
    IntStream.range(0, 16).forEach(i -> join("silent" + i % 8));
    pass(1000);
    assertThat(borrow("healthy").connection()).isSameAs(connector.opened.get(0));
  }

  @Test
  void aValidationThatHangsGivesItsPlaceToAKeyThatWorks() throws Exception {
    silenceAShard(9);
    IntStream.range(0, 9).forEach(i -> join("silent" + i));
    pass(300);
    borrow("healthy");
    List<Waiter<Stub>> more = IntStream.range(0, 4).mapToObj(i -> join("healthy")).toList();
    eventually(() -> assertThat(more).allMatch(waiter -> waiter.slot != null));
  }

  @Test
  void dormantKeysThatHangTogetherLeaveATurnToADormantKeyThatComesLater() {
    start();
    makeIdle("healthy", 1);
    IntStream.range(0, 20).forEach(i -> makeIdle("silent" + i, 1));
    pool.subPools.all().forEach(key -> key.clear(CloseReason.CLEARED));
    awaitOpen(0);
    makeIdle("other", 1);
    pass(1500);
    letSilentKeysHang();
    IntStream.range(0, 20).forEach(i -> join("silent" + i));
    pass(400);

    assertThat(borrow("healthy").connection().key).isEqualTo("healthy");
  }

  @Test
  void aKeyOpensNothingUntilItsValidationHasEndedOrStalled() {
    silenceAShard(4);
    IntStream.range(0, 12).forEach(i -> join("silent" + i % 4));
    assertThat(status().numTotal()).isEqualTo(5);
  }

  @Test
  void aNewTenantThatComesAfterAFloodDoesNotWaitForIt() {
    letSilentKeysHang();
    start();
    makeIdle("healthy", 1);
    flood();
    assertThat(borrow("new").connection().key).isEqualTo("new");
  }

  @Test
  void aNewTenantThatComesWhileAFloodIsStillStallingDoesNotWaitForIt() {
    letSilentKeysHang();
    start();
    makeIdle("healthy", 1);
    IntStream.range(0, 40).forEach(i -> join("silent" + i));
    pass(400);
    Waiter<Stub> newcomer = join("new");
    pass(500);
    eventually(() -> assertThat(newcomer.slot).isNotNull());
  }

  @Test
  void aColdStartOfManyTenantsUsesTheWholeCapAtOnce() {
    connector.onOpen = key -> hang.await();
    start("maxTotal=50");
    IntStream.range(0, 60).forEach(i -> join("tenant" + i));
    assertThat(status().numTotal()).isEqualTo(50);
  }

  /** Thirty keys have failed and are due to retry, while one retry holds the class's only turn. */
  private List<String> queueRetriesBehindOneThatBlocks() {
    start();
    makeIdle("healthy", 1);
    connector.onOpen =
        key -> {
          throw new IOException("connection reset");
        };
    IntStream.range(0, 30).forEach(i -> join("cut" + i));
    eventually(() -> assertThat(connector.attempts).hasValue(31));
    awaitOpen(1);
    List<String> order = new CopyOnWriteArrayList<>();
    connector.onOpen =
        key -> {
          order.add(key);
          hang.await();
          throw new IOException("connection reset");
        };
    pass(100);
    eventually(() -> assertThat(order).hasSize(1));
    return order;
  }

  @Test
  void aKeyThatHasNotBeenTriedGoesBeforeTheRetriesOfKeysThatFail() {
    List<String> order = queueRetriesBehindOneThatBlocks();
    join("new");
    hang.countDown();
    eventually(() -> assertThat(order).hasSize(31));
    assertThat(order.get(1)).isEqualTo("new");
  }

  @Test
  void aFloodOfNewKeysLeavesRetriesEveryFourthTurn() {
    List<String> order = queueRetriesBehindOneThatBlocks();
    IntStream.range(0, 20).forEach(i -> join("new" + i));
    hang.countDown();
    eventually(() -> assertThat(order).hasSize(50));
    assertThat(order.stream().skip(1).limit(8).map(key -> key.substring(0, 3)))
        .containsExactly("new", "new", "new", "cut", "new", "new", "new", "cut");
  }

  @Test
  void aRunOfRefusedKeysIsReported() {
    connector.onOpen =
        key -> {
          throw new SecurityException("no such tenant");
        };
    start();
    IntStream.range(0, 3).forEach(i -> assertThat(failure(borrowLater("unknown" + i))).isNotNull());
    eventually(() -> assertThat(events).containsExactly("new keys failing"));
  }

  @Test
  void silentKeysCannotFillTheQueueAgainstAKeyThatWorks() throws Exception {
    letSilentKeysHang();
    start("maxTotalPerKey=1", "maxWaiters=2");
    Slot<Stub> slot = borrow("healthy");
    List<Future<Slot<Stub>>> silent = List.of(queue("silent"), queue("silent"), queue("silent"));

    Future<Slot<Stub>> healthy = borrowLater("healthy");

    assertThat(failure(silent.get(2))).hasMessageContaining("maxWaiters");
    release(slot);
    served(healthy);
  }

  @Test
  void aSilentKeyCannotFillTheQueueAgainstANewKey() {
    letSilentKeysHang();
    start("maxWaiters=10");
    makeIdle("healthy", 1);
    IntStream.range(0, 30).forEach(i -> join("silent"));
    pass(300);
    assertThat(status().numWaiters()).isBetween(10, 20);

    assertThat(borrow("new").connection().key).isEqualTo("new");
  }

  @Test
  void aFullServerMakesANewKeyTakeTheRoomOfAnIdleConnection() throws Exception {
    connector.onOpen =
        key -> {
          if (connector.open.get() >= 8) {
            throw new RejectedExecutionException("too many clients");
          }
        };
    start();
    makeIdle("a", 8);

    assertThat(servedInTime(borrowLater("b")).connection().key).isEqualTo("b");

    assertThat(closedFor(CloseReason.REBALANCED)).isEqualTo(1);
    assertThat(pool.view().serverLimit()).hasValue(8);
  }

  @Test
  void onAFullServerAKeyGetsTheNextConnectionThatABusyKeyReturns() throws Exception {
    connector.onOpen =
        key -> {
          if (connector.open.get() >= 2) {
            throw new RejectedExecutionException("too many clients");
          }
        };
    start();
    List<Slot<Stub>> held = borrow("a", 2);
    Future<Slot<Stub>> waiting = queue("b");
    eventually(() -> assertThat(pool.view().health()).isEqualTo(Health.DEGRADED));
    pass(100);

    release(held.get(0));

    served(waiting);
  }

  @Test
  void oneKeysFullServerDoesNotLimitTheKeysOfOtherServers() {
    connector.onOpen =
        key -> {
          if (key.equals("full")) {
            throw new RejectedExecutionException("too many clients");
          }
        };
    start();
    borrow("other", 2);
    join("full");
    eventually(() -> assertThat(pool.view().serverLimit()).hasValue(2));
    pass(300);

    assertThat(borrow("other", 5)).hasSize(5);
  }

  @Test
  void suspendingRecallsThePoolsOwnLeases() {
    start();
    Slot<Stub> kept = borrow("kept");
    kept.keep(kept.lease(), () -> release(kept));
    pool.setSuspended(true);
    eventually(() -> assertThat(status().numActive()).isZero());
  }
}
