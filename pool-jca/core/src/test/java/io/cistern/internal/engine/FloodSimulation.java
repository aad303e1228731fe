package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.PoolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Healthy tenants that keep every connection of a pool busy, beside a flood of keys that hang or
 * are refused. The clock is fake. Workers are real threads, so that a connect can hang, but only
 * one thread runs at a time, so a seed always gives the same life.
 */
final class FloodSimulation implements Connector<String, String>, AutoCloseable {
  private static final long MILLIS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long STEP = 5 * MILLIS;
  private static final long LONGEST_HEALTHY_WAIT = 1000 * MILLIS;

  enum Flood {
    NEW_KEYS_HANG_AT_ONCE,
    NEW_KEYS_KEEP_COMING_AND_HANG,
    KNOWN_KEYS_HANG_AT_ONCE,
    KEYS_ARE_REFUSED
  }

  /** A worker that is inside a connect. */
  private record Sleeper(long wakesAt, Semaphore wake) {}

  /** A client that borrows, holds and returns, once or over and over. */
  private final class Client {
    final Supplier<String> key;
    final boolean healthy;
    final boolean repeats;
    Waiter<String> waiter;
    Slot<String> slot;
    long returnsAt;
    boolean asked;
    int returns;

    Client(Supplier<String> key, boolean healthy, boolean repeats) {
      this.key = key;
      this.healthy = healthy;
      this.repeats = repeats;
    }

    void step() {
      if (slot != null && now - returnsAt >= 0) {
        assertThat(slot.release(slot.lease())).isTrue();
        slot = null;
        served += healthy ? 1 : 0;
        returns++;
      }
      if (slot == null && waiter == null && (repeats || !asked)) {
        asked = true;
        waiter = new Waiter<>(now, 5000 * MILLIS);
        pool.blockingBorrow.join(key.get(), waiter);
      }
    }

    void wake() {
      if (waiter != null) {
        assertThat(!healthy || now - waiter.since <= LONGEST_HEALTHY_WAIT)
            .as("a healthy key's waiter is served in bounded time")
            .isTrue();
        pool.blockingBorrow.wokenUp(waiter);
        if (!pool.blockingBorrow.stays(waiter)) {
          slot = waiter.slot;
          returnsAt = now + 4 * STEP;
          waiter = null;
          assertThat(slot != null || !healthy).as("a healthy key's borrow succeeds").isTrue();
        }
      }
    }
  }

  private final Random random;
  private final Flood flood;
  private final int cap;
  private final long connectTime;
  private final ExecutorService workers = Executors.newCachedThreadPool();
  private final Semaphore workerStopped = new Semaphore(0);
  private final List<Runnable> toStart = new ArrayList<>();
  private final List<Sleeper> sleepers = new ArrayList<>();
  private final List<Client> clients = new ArrayList<>();
  private final PoolRuntime runtime = new PoolRuntime(toStart::add, loop -> {}, this::readClock);
  private final KeyedPool<String, String> pool;
  private long now;
  private int readingsUntilError;
  private boolean flooding;
  private int served;
  private int badKeys;
  private int serverLimit = Integer.MAX_VALUE;
  private int onServer;

  /** When the server will notice each close that it has not noticed yet. */
  private final List<Long> lateCloses = new ArrayList<>();

  FloodSimulation(long seed, Flood flood) {
    this.flood = flood;
    random = new Random(new java.util.SplittableRandom(seed).nextLong());
    cap = 10 * (1 + random.nextInt(3));
    connectTime = STEP * (1 + random.nextInt(8));
    PoolSettings settings =
        EngineFixture.configuration("maxTotal=" + cap, "connectTimeoutMillis=2000").values();
    pool = KeyedPool.start(settings, this, new PoolListener() {}, runtime);
  }

  void assertThatHealthyKeysAreUndisturbed() {
    int size = 40 + random.nextInt(200);
    if (flood == Flood.KNOWN_KEYS_HANG_AT_ONCE) {
      addBadClients(size, false);
      pass(2000);
      badKeys = 0;
    }
    int tenants = 1 + random.nextInt(cap / 2);
    for (int i = 0; i < cap; i++) {
      String key = "healthy" + i % tenants;
      clients.add(new Client(() -> key, true, true));
    }
    pass(2000);
    int before = pass(1000);

    flooding = true;
    switch (flood) {
      case KEYS_ARE_REFUSED -> addBadClients(10, true);
      case NEW_KEYS_KEEP_COMING_AND_HANG -> addBadClients(4, false);
      default -> addBadClients(size, false);
    }

    for (int second = 0; second < 6; second++) {
      assertThat(pass(1000))
          .as(
              () ->
                  "healthy requests in a second; "
                      + pool.view().status()
                      + pool.view().closedByReason())
          .isGreaterThanOrEqualTo(before * 8 / 10);
    }
  }

  /** More busy tenants than the server allows connections, and a cap that is higher than that. */
  void assertThatTheServersLimitIsSharedFairly() {
    serverLimit = cap * 6 / 10;
    int tenants = cap - 1;
    int threadsEach = 1 + random.nextInt(2);
    for (int i = 0; i < tenants * threadsEach; i++) {
      String key = "healthy" + i % tenants;
      clients.add(new Client(() -> key, true, true));
    }
    int all = pass(12_000);
    assertThat(clients.stream().map(client -> client.returns))
        .as("each client's requests")
        .allMatch(returns -> returns >= all / clients.size() / 2);

    serverLimit = Integer.MAX_VALUE;
    pass(3000);
    assertThat(onServer).as("connections once the limit has gone").isGreaterThanOrEqualTo(tenants);
  }

  private void addBadClients(int count, boolean repeats) {
    for (int i = 0; i < count; i++) {
      clients.add(new Client(() -> "bad" + badKeys++, false, repeats));
    }
  }

  /** Returns how many healthy requests were served meanwhile. */
  private int pass(int millis) {
    served = 0;
    for (long end = now + millis * MILLIS; now < end; ) {
      now += STEP;
      if (now % PoolRuntime.TICK == 0) {
        readingsUntilError = flooding && random.nextInt(5) == 0 ? 1 + random.nextInt(4) : 0;
        runtime.tick();
        readingsUntilError = 0;
        addBadClients(flooding && flood == Flood.NEW_KEYS_KEEP_COMING_AND_HANG ? 4 : 0, false);
      }
      clients.forEach(Client::step);
      runWorkers();
      clients.forEach(Client::wake);
    }
    return served;
  }

  private void runWorkers() {
    for (Sleeper sleeper : List.copyOf(sleepers)) {
      if (now >= sleeper.wakesAt()) {
        sleepers.remove(sleeper);
        sleeper.wake().release();
        workerStopped.acquireUninterruptibly();
      }
    }
    while (!toStart.isEmpty()) {
      Runnable task = toStart.remove(0);
      workers.execute(
          () -> {
            task.run();
            workerStopped.release();
          });
      workerStopped.acquireUninterruptibly();
    }
  }

  private long readClock() {
    if (readingsUntilError > 0 && --readingsUntilError == 0) {
      throw new OutOfMemoryError("Java heap space");
    }
    return now;
  }

  @Override
  public String open(String key) throws Exception {
    boolean bad = flooding && key.startsWith("bad");
    boolean hangs = bad && flood != Flood.KEYS_ARE_REFUSED;
    Sleeper sleeper = new Sleeper(now + (hangs ? 60_000 * MILLIS : connectTime), new Semaphore(0));
    sleepers.add(sleeper);
    workerStopped.release();
    sleeper.wake().acquire();
    if (bad) {
      throw new SecurityException("no such tenant");
    }
    lateCloses.removeIf(noticedAt -> now >= noticedAt);
    if (onServer + lateCloses.size() >= serverLimit) {
      throw new RejectedExecutionException("too many connections");
    }
    onServer++;
    return key;
  }

  @Override
  public void validate(String connection) {}

  @Override
  public void close(String connection) {
    onServer--;
    if (serverLimit != Integer.MAX_VALUE && random.nextInt(20) == 0) {
      lateCloses.add(now + connectTime + STEP);
    }
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return failure instanceof RejectedExecutionException;
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return failure instanceof SecurityException;
  }

  @Override
  public void close() {
    pool.beginClose();
    while (!sleepers.isEmpty() || !toStart.isEmpty()) {
      now += 60_000 * MILLIS;
      runWorkers();
    }
    workers.shutdown();
  }
}
