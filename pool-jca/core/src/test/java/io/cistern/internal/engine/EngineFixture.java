package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import io.cistern.mbeans.PoolStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/**
 * A pool of stubs on a clock that only the test moves. After each test it checks that all is closed
 * once.
 */
public abstract class EngineFixture {
  protected final StubConnector connector = new StubConnector();
  protected final List<String> events = new CopyOnWriteArrayList<>();

  /** Blocks what a test wants to hang, until the test opens it or ends. */
  protected final CountDownLatch hang = new CountDownLatch(1);

  // Close to overflow, which a monotonic clock may do.
  private final AtomicLong now = new AtomicLong(Long.MAX_VALUE - TimeUnit.SECONDS.toNanos(2));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  protected final PoolRuntime runtime = new PoolRuntime(this::work, loop -> {}, now::get);
  protected volatile boolean outOfThreads;
  protected KeyedPool<String, Stub> pool;

  private final PoolListener listener =
      new PoolListener() {
        @Override
        public void outage(String key, Throwable cause) {
          events.add("outage " + key);
        }

        @Override
        public void newKeysFailing(String label, Throwable cause) {
          events.add("new keys failing");
        }

        @Override
        public void recovery(String key) {
          events.add("recovery " + key);
        }

        @Override
        public void leak(String key, String message, Throwable where) {
          events.add(message + " / " + where.getMessage());
        }

        @Override
        public void neverReturned(String holders) {
          events.add("never returned: " + holders);
        }
      };

  @AfterEach
  final void everyConnectionIsClosedExactlyOnce() {
    Thread.interrupted();
    hang.countDown();
    runtime.close();
    eventually(() -> assertThat(connector.opened).allMatch(stub -> stub.closes.get() == 1));
    threads.shutdown();
  }

  private void work(Runnable task) {
    if (outOfThreads) {
      throw new OutOfMemoryError("unable to create native thread");
    }
    threads.execute(task);
  }

  protected static Configuration<PoolSettings> configuration(String... settings) {
    Map<String, String> given =
        new HashMap<>(Map.of("url", "stub", "poolName", "test", "shutdownWaitMillis", "0"));
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      given.put(parts[0], parts[1]);
    }
    return Configuration.read(PoolSettings.class, given);
  }

  protected final void start(String... settings) {
    pool = KeyedPool.start(configuration(settings).values(), connector, listener, runtime);
  }

  /** Starts a pool whose main key is "a". */
  protected final void startPinned(String... settings) {
    start(settings);
    pool.pin("a");
  }

  /** Moves the clock on, with each tick that the housekeeper would have had. */
  protected final void pass(long millis) {
    for (long left = millis; left > 0; left -= 100) {
      now.addAndGet(TimeUnit.MILLISECONDS.toNanos(Math.min(left, 100)));
      runtime.tick();
    }
  }

  /** Moves the clock on without a tick, as when the whole JVM has been frozen. */
  protected final void passFrozen(Duration time) {
    now.addAndGet(time.toNanos());
  }

  protected final Slot<Stub> borrow(String key) {
    try {
      return borrowLater(key).get(10, TimeUnit.SECONDS);
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  protected final List<Slot<Stub>> borrow(String key, int count) {
    return IntStream.range(0, count).mapToObj(i -> borrow(key)).toList();
  }

  protected final Future<Slot<Stub>> borrowLater(String key) {
    return threads.submit(() -> pool.borrow(key));
  }

  /** Starts a borrow, and returns when it has joined the queue. */
  protected final Future<Slot<Stub>> queue(String key) {
    int before = status().numWaiters();
    Future<Slot<Stub>> borrow = borrowLater(key);
    eventually(() -> assertThat(status().numWaiters()).isEqualTo(before + 1));
    return borrow;
  }

  /** Puts a waiter in the queue without parking a thread. */
  final Waiter<Stub> join(String key) {
    Waiter<Stub> waiter = new Waiter<>(now.get(), Limits.NEVER);
    pool.blockingBorrow.join(key, waiter);
    return waiter;
  }

  protected static void release(Slot<Stub> slot) {
    assertThat(slot.release(slot.lease())).isTrue();
  }

  protected final void makeIdle(String key, int count) {
    borrow(key, count).forEach(EngineFixture::release);
  }

  protected static Slot<Stub> served(Future<Slot<Stub>> borrow) throws Exception {
    return borrow.get(10, TimeUnit.SECONDS);
  }

  /** Lets time pass, a tick at a time, until a borrow has been served. */
  protected final Slot<Stub> servedInTime(Future<Slot<Stub>> borrow) throws Exception {
    passUntil(() -> assertThat(borrow).isDone());
    return borrow.get();
  }

  protected final void passUntil(ThrowingRunnable assertion) {
    eventually(
        () -> {
          pass(100);
          assertion.run();
        });
  }

  protected static BorrowException failure(Future<?> borrow) {
    return (BorrowException)
        org.junit.jupiter.api.Assertions.assertThrows(
                ExecutionException.class, () -> borrow.get(10, TimeUnit.SECONDS))
            .getCause();
  }

  protected final PoolStatus status() {
    return pool.view().status();
  }

  protected final long closedFor(CloseReason reason) {
    return pool.view().closedByReason().get(reason.name());
  }

  protected final void awaitOpen(int count) {
    eventually(
        () -> {
          assertThat(connector.open).hasValue(count);
          assertThat(status().numTotal())
              .isEqualTo(count)
              .isEqualTo(status().numActive() + status().numIdle());
          assertThat(pool.view().connections(null, false))
              .noneMatch(info -> info.state().equals("VALIDATING"));
        });
  }

  protected static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(assertion);
  }
}
