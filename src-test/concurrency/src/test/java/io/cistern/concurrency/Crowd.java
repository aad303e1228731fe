package io.cistern.concurrency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.concurrency.Ledger.Stub;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.PoolListener;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.PoolRuntime;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * Thousands of threads queue for one connection. A waiter reads the pool's clock whenever it wakes,
 * so a clock that nobody reads shows that all are parked.
 */
final class Crowd {
  private static final int SIZE = 2000;

  private Crowd() {}

  /** The crowd as virtual threads. The JVM is given one carrier, so one pinned waiter stops all. */
  public static void main(String[] arguments) throws Exception {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    Method factory = Class.forName("java.lang.Thread$Builder").getMethod("factory");
    waitsQuietly((ThreadFactory) factory.invoke(builder));
  }

  static void waitsQuietly(ThreadFactory threads) throws Exception {
    Ledger ledger = new Ledger();
    ledger.highestCap = 1;
    AtomicLong readings = new AtomicLong();
    LongSupplier clock =
        () -> {
          readings.incrementAndGet();
          return System.nanoTime();
        };
    try (PoolRuntime runtime = new PoolRuntime(Runnable::run, loop -> {}, clock::getAsLong)) {
      KeyedPool<String, Stub> pool =
          KeyedPool.start(Race.ONE, ledger, new PoolListener() {}, runtime);
      Slot<Stub> only = pool.borrow("a");
      long lease = only.lease();
      ExecutorService crowd = Executors.newCachedThreadPool(threads);
      Callable<Boolean> turn =
          () -> {
            Slot<Stub> slot = pool.borrow("a");
            slot.connection().uses++;
            return slot.release(slot.lease());
          };
      List<Future<Boolean>> turns = Stream.generate(() -> crowd.submit(turn)).limit(SIZE).toList();
      crowd.shutdown();
      await("all to queue")
          .atMost(Duration.ofMinutes(1))
          .until(() -> pool.view().status().numWaiters() == SIZE);
      await("half a second in which no waiter wakes")
          .atMost(Duration.ofSeconds(30))
          .during(Duration.ofMillis(500))
          .until(() -> readings.getAndSet(0) == 0);

      only.release(lease);

      for (Future<Boolean> each : turns) {
        assertThat(each.get(1, TimeUnit.MINUTES)).isTrue();
      }
      assertThat(only.connection().uses).isEqualTo(SIZE);
    }
  }
}
