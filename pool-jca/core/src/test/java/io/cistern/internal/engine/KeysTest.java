package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.stats.CloseReason;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeysTest extends EngineFixture {
  @Test
  void aKeyTakesItsRoomFromAnothersIdleConnectionsWithinTheCap() throws Exception {
    start("maxTotal=10");
    makeIdle("a", 10);
    for (int i = 0; i < 10; i++) {
      assertThat(servedInTime(borrowLater("b")).connection().key).isEqualTo("b");
    }
    assertThat(connector.mostOpen).hasValue(10);
  }

  @Test
  void waitersAreServedWhenTheKeyThatFillsTheCapIsCleared() throws Exception {
    start("maxTotal=2");
    List<Slot<Stub>> held = borrow("a", 2);
    Future<Slot<Stub>> waiting = queue("b");
    pool.labelled("a").clear(CloseReason.CLEARED);
    release(held.get(0));
    served(waiting);
  }

  @Test
  void waitersAreServedWhenTheConnectionsThatFillTheCapDie() throws Exception {
    start("maxTotal=1");
    Slot<Stub> held = borrow("a");
    Future<Slot<Stub>> waiting = queue("b");
    held.revoke(held.lease(), CloseReason.BROKEN);
    served(waiting);
  }

  @Test
  void aBusyKeyCannotStarveAnother() throws Exception {
    start("maxTotal=3");
    List<Slot<Stub>> held = borrow("a", 3);
    List<Future<Slot<Stub>>> earlier = List.of(queue("a"), queue("a"));
    Future<Slot<Stub>> later = queue("b");
    release(held.get(0));
    served(later);
    assertThat(earlier).noneMatch(Future::isDone);
  }

  @Test
  void aSlowKeyLeavesRoomForTheKeysInDemand() {
    start("maxTotal=6");
    List.of("b", "c").forEach(key -> makeIdle(key, 1));
    pass(100);
    borrow("slow", 4);
    Future<Slot<Stub>> fifth = queue("slow");
    for (int tick = 0; tick < 20; tick++) {
      List.of("b", "c").forEach(key -> makeIdle(key, 1));
      pass(100);
    }
    assertThat(fifth).isNotDone();
    assertThat(closedFor(CloseReason.REBALANCED)).isZero();
  }

  @Test
  void anUnreachableKeyTakesOnlyPartOfTheCapAndOfTheWorkers() {
    connector.onOpen =
        key -> {
          if (key.equals("down")) {
            hang.await();
          }
        };
    start("maxTotal=8");
    IntStream.range(0, 12)
        .mapToObj(i -> queue("down"))
        .forEach(borrow -> assertThat(borrow).isNotDone());
    pass(9000);
    assertThat(status().numTotal()).isEqualTo(2);
    borrow("up", 6);
  }

  @Test
  void aKeyStopsAtItsOwnCap() {
    start("maxTotalPerKey=2", "maxWaitMillis=500");
    borrow("a", 2);
    Future<Slot<Stub>> third = queue("a");
    borrow("b", 2);
    pass(500);
    assertThat(failure(third)).hasMessageContaining("maxTotalPerKey 2");
  }

  @Test
  void eachLiveKeyKeepsItsMinimumFromSpareCapacityOnly() {
    start("maxTotal=5", "minIdlePerKey=2");
    List.of("a", "b", "c").forEach(key -> makeIdle(key, 1));
    passUntil(() -> assertThat(status().numIdle()).isEqualTo(5));
    long moved = closedFor(CloseReason.REBALANCED);
    pass(5000);
    assertThat(closedFor(CloseReason.REBALANCED)).isEqualTo(moved);
  }

  @Test
  void anUnusedKeyRetiresAndABorrowThroughItStillSucceeds() throws Exception {
    start("keyIdleTimeMillis=2000", "minIdlePerKey=1");
    makeIdle("a", 1);
    SubPool<String, Stub> old = pool.labelled("a");
    passUntil(() -> assertThat(status().numKeys()).isZero());
    awaitOpen(0);
    release(old.borrow());
    assertThat(pool.labelled("a")).isNotNull().isNotSameAs(old);
  }

  @Test
  void aKeyWithABorrowedConnectionDoesNotRetire() {
    start("keyIdleTimeMillis=1000");
    Slot<Stub> slot = borrow("a");
    pass(5000);
    assertThat(pool.labelled("a")).isSameAs(slot.subPool());
  }

  @Test
  void keysBeyondTheLimitAreRefusedAndThoseThatNeverConnectDoNotCount() {
    connector.onOpen =
        key -> {
          if (key.startsWith("unknown")) {
            throw new SecurityException("no such tenant");
          }
        };
    start("maxKeys=2");
    for (int i = 0; i < 20; i++) {
      assertThat(failure(borrowLater("unknown" + i)).kind()).isEqualTo(Kind.REFUSED);
    }
    assertThat(pool.subPools.all()).isEmpty();
    makeIdle("a", 1);
    makeIdle("b", 1);
    assertThat(failure(borrowLater("c"))).hasMessageContaining("2 live keys (maxKeys)");
    assertThat(status().health()).isEqualTo("UP");
  }

  @Test
  void aKeyThatConnectsRetiresTheEarlierOneWithItsLabel() {
    start();
    List<Slot<Stub>> old = borrow("ann#old", 2);
    release(old.get(0));
    makeIdle("ann#new", 1);
    release(old.get(1));
    awaitOpen(1);
    assertThat(pool.isLive("ann#new")).isTrue();
    assertThat(pool.subPools.all()).hasSize(1);
  }

  @Test
  void aSharedLeaseIsRecalledWhenItsPlaceIsNeededButAKeptOneIsNot() throws Exception {
    start("maxTotal=2", "leakThresholdMillis=100");
    Slot<Stub> kept = borrow("kept");
    kept.keep(kept.lease(), () -> events.add("recalled"));
    Slot<Stub> shared = borrow("shared");
    shared.share(shared.lease(), () -> release(shared));
    pass(1000);
    release(served(borrowLater("a")));
    assertThat(events).isEmpty();
    pool.clear(CloseReason.CLEARED);
    eventually(() -> assertThat(events).containsExactly("recalled"));
  }
}
