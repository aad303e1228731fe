package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Health;
import java.util.List;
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

  @Test
  void aNewTenantThatComesAfterAFloodDoesNotWaitForIt() {
    letSilentKeysHang();
    start();
    makeIdle("healthy", 1);
    flood();
    assertThat(borrow("new").connection().key).isEqualTo("new");
  }

  @Test
  void aColdStartOfManyTenantsUsesTheWholeCapAtOnce() {
    connector.onOpen = key -> hang.await();
    start("maxTotal=50");
    IntStream.range(0, 60).forEach(i -> join("tenant" + i));
    assertThat(status().numTotal()).isEqualTo(50);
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
    List<Future<Slot<Stub>>> silent = List.of(queue("silent"), queue("silent"));

    Future<Slot<Stub>> healthy = borrowLater("healthy");

    assertThat(failure(silent.get(1))).hasMessageContaining("maxWaiters");
    release(slot);
    served(healthy);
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
  void suspendingRecallsThePoolsOwnLeases() {
    start();
    Slot<Stub> kept = borrow("kept");
    kept.keep(kept.lease(), () -> release(kept));
    pool.setSuspended(true);
    eventually(() -> assertThat(status().numActive()).isZero());
  }
}
