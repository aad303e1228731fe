package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.stats.CloseReason;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What goes wrong around the engine, or comes at an awkward moment. */
@SuppressWarnings("GuardedBy") // Some tests take the lock themselves.
class MishapTest extends EngineFixture {
  @Test
  void clearAlsoDiscardsAFirstConnectionThatIsStillBeingOpened() throws Exception {
    start();
    connector.onOpen = key -> hang.await();
    Future<Slot<Stub>> borrow = queue("a");
    eventually(() -> assertThat(connector.attempts).hasValue(1));

    pool.clear(CloseReason.CLEARED);
    hang.countDown();

    assertThat(served(borrow).connection()).isNotSameAs(connector.opened.get(0));
  }

  @Test
  void aFatalErrorOnAnExpiredConnectionStillMakesTheOthersSuspect() {
    startPinned();
    List<Slot<Stub>> two = borrow("a", 2);
    release(two.get(1));
    two.get(0).retire(CloseReason.LIFETIME);

    two.get(0).reportBroken();

    assertThat(borrow("a").connection().validations).hasValue(1);
  }

  @Test
  void aCloseForWhichThereIsNoThreadHappensWhenThereIsOne() {
    startPinned();
    makeIdle("a", 2);
    outOfThreads = true;
    pool.clear(CloseReason.CLEARED);
    pass(300);
    assertThat(status().numTotal()).isEqualTo(2);

    outOfThreads = false;
    pass(100);

    awaitOpen(0);
  }

  @Test
  void aPoolThatGetsNoHousekeeperDoesNotStartAndTheNextOneAsksAgain() {
    AtomicInteger asked = new AtomicInteger();
    Executor failingOnce =
        loop -> {
          if (asked.incrementAndGet() == 1) {
            throw new OutOfMemoryError("unable to create native thread");
          }
        };
    try (PoolRuntime own = new PoolRuntime(Runnable::run, failingOnce, Ticker.SYSTEM)) {
      Runnable start =
          () -> KeyedPool.start(configuration().values(), connector, new PoolListener() {}, own);
      assertThatThrownBy(start::run).isInstanceOf(OutOfMemoryError.class);
      start.run();
      assertThat(asked).hasValue(2);
    }
  }

  @Test
  void aFailingListenerCostsNoWaiterItsWakeUp() {
    PoolLock lock = new PoolLock(() -> {}, () -> {});
    AtomicBoolean woken = new AtomicBoolean();

    lock.run(
        () -> {
          lock.afterUnlock(
              () -> {
                throw new NoClassDefFoundError("a listener's missing class");
              });
          lock.afterUnlock(() -> woken.set(true));
        });

    assertThat(woken).isTrue();
  }

  @Test
  void newsArrivesInTheOrderItHappenedThoughItsTellerIsHeldUp() {
    start();
    Runnable tellSecond =
        () -> pool.state.lock.run(() -> pool.state.tell(listener -> events.add("second")));

    pool.state.lock.run(
        () -> {
          pool.state.lock.afterUnlock(tellSecond);
          pool.state.tell(listener -> events.add("first"));
        });

    eventually(() -> assertThat(events).containsExactly("first", "second"));
  }

  @Test
  void aPollerStopsLookingOnceNobodyMayOvertakeIt() throws Exception {
    startPinned("maxTotal=1");
    Slot<Stub> slot = borrow("a");
    Future<Slot<Stub>> other = queue("a");
    release(slot);
    Waiter<Stub> poller = join("a");
    assertThat(poller.subPool().poller).isSameAs(poller);

    pass(100);
    pool.blockingBorrow.wokenUp(poller);

    assertThat(poller.nextLook).isEqualTo(Limits.NEVER);
    release(served(other));
    assertThat(poller.slot).isSameAs(slot);
  }
}
