package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A program that fills its heap under a busy pool, and fails unless the pool then works. */
final class FullHeap {
  private static final int CAP = 4;

  private static volatile Object[] ballast;
  private static volatile boolean stopped;

  private FullHeap() {}

  public static void main(String[] arguments) throws Exception {
    StubConnector connector = new StubConnector();
    PoolSettings settings =
        EngineFixture.configuration(
                "maxTotal=" + CAP, "maxWaitMillis=5000", "maxConnLifetimeMillis=300")
            .values();
    KeyedPool<String, Stub> pool =
        KeyedPool.start(settings, connector, new PoolListener() {}, PoolRuntime.standalone());
    List<Thread> borrowers =
        IntStream.range(0, 6).mapToObj(i -> borrower(pool, "key" + i % 3)).toList();
    borrowers.forEach(Thread::start);
    EngineFixture.eventually(
        () -> assertThat(pool.view().status().destroyedCount()).isGreaterThan(8));

    keepHeapFull(TimeUnit.SECONDS.toNanos(1));
    stopped = true;
    for (Thread borrower : borrowers) {
      borrower.join();
    }

    List<Slot<Stub>> all = new ArrayList<>();
    for (int i = 0; i < CAP; i++) {
      all.add(pool.borrow("key0"));
    }
    all.forEach(EngineFixture::release);
    // Only a living housekeeper closes the connections at the end of their lifetime.
    EngineFixture.eventually(() -> assertThat(pool.view().status().numTotal()).isZero());
    assertThat(pool.view().status().numWaiters()).isZero();
  }

  private static void keepHeapFull(long nanos) {
    long end = System.nanoTime() + nanos;
    for (int size = 1 << 16; size > 1 || System.nanoTime() - end < 0; ) {
      try {
        Object[] more = new Object[size];
        more[0] = ballast;
        ballast = more;
      } catch (OutOfMemoryError e) {
        size = Math.max(1, size / 16);
      }
    }
    ballast = null;
  }

  private static Thread borrower(KeyedPool<String, Stub> pool, String key) {
    Thread thread =
        new Thread(
            () -> {
              while (!stopped) {
                try {
                  Slot<Stub> slot = pool.borrow(key);
                  LockSupport.parkNanos(1_000_000);
                  slot.release(slot.lease());
                } catch (BorrowException | OutOfMemoryError e) {
                  LockSupport.parkNanos(1_000_000);
                }
              }
            });
    thread.setDaemon(true);
    return thread;
  }
}
