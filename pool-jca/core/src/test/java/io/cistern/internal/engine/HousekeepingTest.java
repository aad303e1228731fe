package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import java.lang.ref.WeakReference;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HousekeepingTest extends EngineFixture {
  @Test
  void theInitialSizeIsOpenedOnceAndTheMinimumIsKept() {
    startPinned("initialSize=5", "minIdle=2");
    awaitOpen(5);
    pool.clear(CloseReason.CLEARED);
    passUntil(() -> assertThat(connector.opened).hasSize(7));
    awaitOpen(2);
    borrow("a");
    pass(100);
    awaitOpen(3);
  }

  @Test
  void softEvictionStopsAtTheMinimum() {
    startPinned(
        "minIdle=2", "softMinEvictableIdleTimeMillis=1000", "timeBetweenEvictionRunsMillis=-1");
    makeIdle("a", 5);
    eventually(() -> assertThat(status().numTotal()).isEqualTo(status().numIdle()));
    pass(900);
    assertThat(pool.evict()).isZero();
    pass(100);
    pool.evict();
    awaitOpen(2);
  }

  @Test
  void hardEvictionGoesBelowTheMinimumWhichIsThenRefilled() {
    startPinned(
        "minIdle=1", "minEvictableIdleTimeMillis=1000", "timeBetweenEvictionRunsMillis=1000");
    awaitOpen(1);
    pass(1100);
    awaitOpen(1);
    assertThat(connector.opened).hasSize(2);
  }

  @Test
  void aPoolShrinksToItsConcurrencyThoughItIsNeverIdle() {
    startPinned("softMinEvictableIdleTimeMillis=2000", "timeBetweenEvictionRunsMillis=500");
    makeIdle("a", 10);
    for (int tick = 0; tick < 40; tick++) {
      makeIdle("a", 2);
      pass(100);
    }
    awaitOpen(2);
  }

  @Test
  void connectionsOpenedTogetherDoNotExpireTogether() {
    startPinned("maxTotal=20", "maxConnLifetimeMillis=100000", "keepaliveMillis=0");
    makeIdle("a", 20);
    pass(89_900);
    assertThat(status().numIdle()).isEqualTo(20);
    Set<Integer> sizes = new HashSet<>();
    for (int tick = 0; tick < 101; tick++) {
      pass(100);
      sizes.add(status().numIdle());
    }
    assertThat(sizes).hasSizeGreaterThan(8).contains(0);
  }

  @Test
  void aBorrowedConnectionOutlivesItsLifetimeUntilItComesBack() {
    startPinned("maxConnLifetimeMillis=1000");
    Slot<Stub> slot = borrow("a");
    pass(2000);
    release(slot);
    awaitOpen(0);
    assertThat(closedFor(CloseReason.LIFETIME)).isEqualTo(1);
  }

  @Test
  void keepAliveValidatesAnIdleConnectionWithoutKeepingItFromEviction() {
    startPinned(
        "keepaliveMillis=1000",
        "softMinEvictableIdleTimeMillis=2500",
        "timeBetweenEvictionRunsMillis=100");
    makeIdle("a", 1);
    for (int round = 1; round <= 2; round++) {
      pass(1000);
      awaitOpen(1);
      assertThat(connector.opened.get(0).validations).hasValue(round);
    }
    pass(500);
    awaitOpen(0);
  }

  @Test
  void testWhileIdleFindsDeadConnections() {
    startPinned("testWhileIdle=true");
    makeIdle("a", 3);
    connector.opened.get(1).dead = true;
    pool.evict();
    awaitOpen(2);
  }

  @Test
  void idleConnectionsBeyondTheLimitsAreClosed() {
    start("maxIdle=3", "maxIdlePerKey=2");
    makeIdle("a", 4);
    makeIdle("b", 4);
    pass(100);
    awaitOpen(3);
    assertThat(pool.view().subPools()).allMatch(key -> pool.view().status(key).numIdle() <= 2);
  }

  @Test
  void aLeakIsReportedOnceWithItsHolderAndIsNotReclaimed() throws Exception {
    startPinned("leakThresholdMillis=1000", "removeAbandonedTimeout=1");
    Slot<Stub> slot = pool.borrow("a");
    pass(1000);
    assertThat(status().leakCount()).isZero();
    pass(5000);
    eventually(
        () ->
            assertThat(events)
                .singleElement()
                .asString()
                .contains("may have leaked", Thread.currentThread().getName()));
    assertThat(status().leakCount()).isEqualTo(1);
    release(slot);
  }

  @Test
  void anAbandonedConnectionIsReclaimedWhenAskedButNotABusyOrEnlistedOne() {
    startPinned(
        "removeAbandonedOnMaintenance=true", "removeAbandonedTimeout=1", "logAbandoned=true");
    List<Slot<Stub>> slots = borrow("a", 3);
    slots.get(2).enlisted(slots.get(2).lease(), "tx");
    for (int tick = 0; tick < 20; tick++) {
      slots.get(1).touch();
      pass(100);
    }
    awaitOpen(2);
    assertThat(slots.get(0).connection().aborted).isTrue();
    eventually(
        () -> assertThat(events).singleElement().asString().contains("reclaimed", "borrowed here"));
  }

  @Test
  void removeAbandonedOnBorrowReclaimsOnlyForAWaiter() throws Exception {
    startPinned("maxTotal=1", "removeAbandoned=true", "removeAbandonedTimeout=1");
    Slot<Stub> leaked = borrow("a");
    pass(3000);
    assertThat(leaked.isHeld(leaked.lease())).isTrue();
    assertThat(servedInTime(queue("a"))).isNotSameAs(leaked);
  }

  @Test
  void aPoolAtRestCountsTheIdleTimeFromItsNextUse() {
    startPinned("softMinEvictableIdleTimeMillis=10000");
    makeIdle("a", 1);
    pass(9000);
    assertThat(pool.state.atRest).isTrue();
    makeIdle("a", 1);
    pass(9000);
    assertThat(pool.evict()).isZero();
    pass(12_100);
    awaitOpen(0);
  }

  @Test
  void aPoolThatHasRestedHasItsNextTickAfterABorrow() {
    startPinned("maxTotal=1", "leakDetectionThreshold=100");
    makeIdle("a", 1);
    pass(2050);
    assertThat(pool.restsFor(PoolRuntime.TICK)).isTrue();
    borrow("a");
    pass(300);
    eventually(() -> assertThat(events).anyMatch(event -> event.contains("may have leaked")));
  }

  @Test
  void aResetThatHangsIsAborted() {
    startPinned();
    Slot<Stub> slot = borrow("a");
    slot.beginReset(slot.lease());
    pass(5100);
    awaitOpen(0);
    assertThat(closedFor(CloseReason.UNCLEAN)).isEqualTo(1);
  }

  @Test
  void percentilesFollowTheWaitsAndHolds() throws Exception {
    startPinned("maxTotal=1");
    Slot<Stub> slot = borrow("a");
    Future<Slot<Stub>> waiting = queue("a");
    pass(2000);
    release(slot);
    release(served(waiting));
    IntStream.range(0, 18).forEach(i -> makeIdle("a", 1));
    assertThat(pool.view().waitTime().count()).isEqualTo(20);
    assertThat(pool.view().waitTime().p90Millis()).isZero();
    assertThat(pool.view().waitTime().maxMillis()).isBetween(1880.0, 2120.0);
    assertThat(pool.view().holdTime().maxMillis()).isBetween(1880.0, 2120.0);
    pool.view().resetStatistics();
    assertThat(status().borrowedCount()).isZero();
    assertThat(pool.view().waitTime().maxMillis()).isZero();
  }

  @Test
  void theRuntimeLetsGoOfItsLastPool() {
    start();
    makeIdle("a", 1);
    pass(100);
    pool.close();
    WeakReference<Object> closed = new WeakReference<>(pool);
    pool = null;
    connector.opened.clear();
    eventually(
        () -> {
          System.gc();
          assertThat(closed.get()).isNull();
        });
  }
}
