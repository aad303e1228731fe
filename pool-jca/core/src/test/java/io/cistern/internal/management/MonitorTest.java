package io.cistern.internal.management;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.MetricsListener;
import io.cistern.PoolMonitor;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.stats.CloseReason;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** What a metrics listener hears. */
class MonitorTest extends ManagedFixture {
  private final List<String> heard = new CopyOnWriteArrayList<>();
  private final MetricsListener listener =
      new MetricsListener() {
        @Override
        public void borrowed(long nanos) {
          heard.add("borrowed " + NANOSECONDS.toMillis(nanos));
        }

        @Override
        public void timedOut() {
          heard.add("timed out");
        }

        @Override
        public void returned(long nanos) {
          heard.add("returned " + NANOSECONDS.toMillis(nanos));
        }

        @Override
        public void connected(long nanos) {
          heard.add("connected");
        }

        @Override
        public void poolClosed() {
          heard.add("closed");
        }
      };

  @Test
  void aListenerHearsEachLeaseOfAPoolThatWasOnTheFastPath() throws Exception {
    PoolMonitor monitor = manage("maxTotal=1").monitor();
    cycle(10);
    monitor.addListener(listener);
    cycle(100);
    assertThat(Collections.frequency(heard, "borrowed 0")).isEqualTo(100);
    assertThat(Collections.frequency(heard, "returned 0")).isEqualTo(100);
    assertThat(monitor.mbean().getBorrowedCount()).isEqualTo(110);
  }

  @Test
  void withoutItsListenerAPoolStopsTimingLeases() throws Exception {
    PoolMonitor monitor = manage("maxTotal=1").monitor();
    monitor.addListener(listener);
    cycle(10);
    monitor.removeListener(listener);
    heard.clear();
    cycle(100);
    assertThat(heard).isEmpty();
    assertThat(monitor.mbean().getHoldTime().count()).isEqualTo(11);
  }

  @Test
  void timesAreThoseOfTheWaitAndOfTheLease() throws Exception {
    manage("maxTotal=1", "maxWaitMillis=60000").monitor().addListener(listener);
    Slot<Stub> first = borrow("a");
    Future<Slot<Stub>> waiter = borrowLater("a");
    eventually(() -> assertThat(bean.getNumWaiters()).isEqualTo(1));
    pass(200);
    first.release(first.lease());
    Slot<Stub> second = waiter.get();
    pass(300);
    long lease = second.lease();
    second.revoke(lease, CloseReason.UNCLEAN);
    second.revoke(lease, CloseReason.UNCLEAN);

    assertThat(heard)
        .containsExactlyInAnyOrder(
            "connected", "borrowed 0", "returned 200", "borrowed 200", "returned 300");
  }

  @Test
  void aLeaseThatAnOperatorEndsIsTimedToo() {
    manage().monitor().addListener(listener);
    Slot<Stub> slot = borrow("a");
    pass(400);
    pool.closeConnection(bean.listConnections().get(0).id());
    assertThat(slot.release(slot.lease())).isFalse();
    assertThat(heard).containsExactlyInAnyOrder("connected", "borrowed 0", "returned 400");
  }

  @Test
  void aListenerThatThrowsHarmsNeitherThePoolNorTheOtherListeners() throws Exception {
    PoolMonitor monitor = manage("maxTotal=1", "whenExhaustedAction=FAIL").monitor();
    monitor.addListener(
        new MetricsListener() {
          @Override
          public void borrowed(long nanos) {
            throw new IllegalStateException("a faulty listener");
          }

          @Override
          public void timedOut() {
            throw new AssertionError("a listener with assertions");
          }
        });
    monitor.addListener(listener);
    borrow("a");
    failure(borrowLater("a"));
    assertThat(heard).containsExactly("connected", "borrowed 0", "timed out");
  }

  @Test
  void aCheckedExceptionAsKotlinThrowsOneCostsNoConnection() throws Exception {
    ManagedPool<String, Stub> managed = manage("maxTotal=1");
    managed
        .monitor()
        .addListener(
            new MetricsListener() {
              @Override
              public void borrowed(long nanos) {
                throwUndeclared(new IOException("a faulty listener"));
              }

              @Override
              public void poolClosed() {
                throwUndeclared(new IOException("a faulty listener"));
              }
            });
    managed.monitor().addListener(listener);
    cycle(2);
    assertThat(bean.getNumActive()).isZero();
    managed.close();
    assertThat(heard).contains("borrowed 0", "closed");
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void throwUndeclared(Throwable failure) throws T {
    throw (T) failure;
  }

  @Test
  void aListenerHearsOnceThatThePoolHasClosedEvenIfItComesLate() {
    ManagedPool<String, Stub> managed = manage();
    managed.monitor().addListener(listener);
    managed.close();
    managed.close();
    assertThat(heard).containsExactly("closed");
    managed.monitor().addListener(listener);
    assertThat(heard).containsExactly("closed", "closed");
  }

  @Test
  void poolsOfOneNameAreToldApart() {
    try (ManagedPool<String, Stub> first = manage()) {
      assertThat(first.monitor().uniqueName()).isEqualTo("test");
      assertThat(manage().monitor().uniqueName()).isEqualTo("test#2");
    }
  }

  private void cycle(int times) throws Exception {
    for (int i = 0; i < times; i++) {
      Slot<Stub> slot = pool.borrow("a");
      slot.release(slot.lease());
    }
  }
}
