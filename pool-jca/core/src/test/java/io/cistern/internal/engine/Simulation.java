package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.SimulatedServer.Connection;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One life of a pool with random settings, borrowers, operators and faults. It runs on one thread
 * and a fake clock, so a seed always gives the same life. A borrower who would park is kept in a
 * list, and takes a blocking borrow's steps one at a time.
 */
@SuppressWarnings("GuardedBy") // There is only one thread.
final class Simulation {
  private static final long MILLIS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final List<String> KEYS = List.of("a", "b", "c", "d#old", "d#new", "shared");

  private static final class Lease {
    final Slot<Connection> slot;
    final long number;
    boolean resetting;

    Lease(Slot<Connection> slot) {
      this.slot = slot;
      number = slot.lease();
    }
  }

  private final Random random;
  private final SimulatedServer server;
  private final PoolRuntime runtime;
  private final KeyedPool<String, Connection> pool;
  private final List<String> keys;
  private final List<Waiter<Connection>> waiting = new ArrayList<>();

  /** Served, but not yet awake. */
  private final List<Waiter<Connection>> served = new ArrayList<>();

  private final List<Lease> held = new ArrayList<>();
  private final List<Lease> ended = new ArrayList<>();
  private Configuration<PoolSettings> configuration;
  private long tickedAt;
  private int lastTotal;
  private int highestCap;

  Simulation(long seed) {
    random = new Random(new java.util.SplittableRandom(seed).nextLong());
    server = new SimulatedServer(random, () -> steps(random.nextInt(25)));
    runtime = new PoolRuntime(server, loop -> {}, server::readClock);
    tickedAt = server.now;
    keys = KEYS.subList(0, 1 + random.nextInt(KEYS.size()));
    configuration = randomSettings();
    pool = KeyedPool.start(configuration.values(), server, new PoolListener() {}, runtime);
    if (random.nextBoolean()) {
      pool.pin("a");
    }
  }

  /** Lets everything happen, and checks the rules after each step. */
  void storm() {
    server.faultPercent = oneOf(0, 10, 40);
    steps(300);
  }

  /** Ends the faults, and lets what hangs end. */
  void calm() {
    server.faultPercent = 0;
    server.outOfThreads = false;
    pool.setSuspended(false);
    change("maxConnLifetimeMillis", -1);
    change("minEvictableIdleTimeMillis", -1);
    // The longest backoff, that of a refused login, is eight seconds.
    passCalmly(9_000);
  }

  void assertThatEveryWaiterIsServed() {
    passCalmly(3_000);
    assertThat(waiting).as("waiters of a healthy pool").isEmpty();
  }

  void assertThatTheWholeCapCanBeBorrowed() {
    passCalmly(3_000);
    List.copyOf(held).forEach(this::giveBack);
    int cap = Math.min(pool.state.limits.maxTotal, pool.state.limits.maxTotalPerKey);
    for (int round = 0; round < 50 && held.size() < cap; round++) {
      if (waiting.isEmpty()) {
        borrow("a", Limits.NEVER);
      }
      pass(100);
      server.runAll();
      wakeAll();
    }
    assertThat(held).hasSize(cap);
    assertThat(pool.state.total()).isEqualTo(server.connections.size());
  }

  void assertThatItComesToRest() {
    passCalmly(8_000);
    int opens = server.opens;
    passCalmly(2_000);
    assertThat(server.opens).as("connects of a pool that nobody uses").isEqualTo(opens);
    assertThat(pool.state.fastPathClosed)
        .as("whether borrowers are kept off the fast path")
        .isFalse();
    assertThat(pool.state.total())
        .isEqualTo(server.connections.size())
        .isEqualTo(pool.state.slots.size());
    assertThat(pool.subPools.all()).allMatch(key -> key.pinned);
  }

  void assertThatClosingLeavesNothing() {
    pool.beginClose();
    server.connections.forEach(connection -> connection.banned = true);
    steps(30);
    server.faultPercent = 0;
    server.outOfThreads = false;
    for (int tick = 0; tick < 31; tick++) {
      pass(100);
      server.runAll();
    }
    server.inline = true;
    pool.close();
    check();
    assertThat(server.connections).as("open connections").isEmpty();
    assertThat(waiting).noneMatch(Waiter::isWaiting);
    assertThat(pool.state.total()).isZero();
    assertThat(pool.subPools.all()).isEmpty();
  }

  @Override
  public String toString() {
    return "keys " + keys + ", " + configuration.describe() + ", " + pool.view().status();
  }

  private Configuration<PoolSettings> randomSettings() {
    int cap = 2 + random.nextInt(5);
    return EngineFixture.configuration(
        "maxTotal=" + cap,
        "maxTotalPerKey=" + oneOf(-1, -1, 1, 2),
        "initialSize=" + oneOf(0, 2),
        "minIdle=" + oneOf(0, 0, 2),
        "minIdlePerKey=" + oneOf(0, 0, 1),
        "maxIdle=" + oneOf(-1, -1, 2),
        "maxIdlePerKey=" + oneOf(-1, -1, 1),
        "maxKeys=" + oneOf(10, 10, 3),
        "maxWaiters=" + oneOf(-1, -1, 4),
        "whenExhaustedAction=" + oneOf("BLOCK", "BLOCK", "BLOCK", "FAIL", "GROW"),
        "connectTimeoutMillis=1000",
        "validationQueryTimeout=1",
        "keyIdleTimeMillis=" + oneOf(500, 4000),
        "maxConnLifetimeMillis=" + oneOf(-1, 2000),
        "minEvictableIdleTimeMillis=" + oneOf(-1, 1000),
        "softMinEvictableIdleTimeMillis=" + oneOf(700, 3000),
        "timeBetweenEvictionRunsMillis=1000",
        "keepaliveMillis=" + oneOf(-1, 1500),
        "removeAbandonedOnBorrow=" + rarely(),
        "removeAbandonedTimeout=1",
        "testOnCreate=" + rarely(),
        "testOnBorrow=" + rarely(),
        "testOnReturn=" + rarely(),
        "testWhileIdle=" + rarely());
  }

  private void steps(int count) {
    for (int step = 0; step < count; step++) {
      check();
      int dice = random.nextInt(100);
      if (dice < 22) {
        borrow(
            keys.get(random.nextInt(keys.size())), oneOf(50 * MILLIS, 900 * MILLIS, Limits.NEVER));
      } else if (dice < 50) {
        server.runOne();
      } else if (dice < 66) {
        any(held, this::use);
      } else if (dice < 78) {
        any(random.nextBoolean() ? served : waiting, waiter -> wake(waiter, rarely()));
      } else if (dice < 91) {
        pass(oneOf(1, 10, 100, 100, 700));
      } else if (dice < 95) {
        any(ended, this::misuse);
      } else {
        operate();
      }
    }
    check();
  }

  private void borrow(String key, long maxWait) {
    if (key.equals("shared") && isWanted(key)) {
      return;
    }
    Slot<Connection> slot = pool.tryBorrow(key);
    if (slot != null) {
      assertThat(slot.connection().key).isEqualTo(key);
      onLend(slot.connection());
      hold(slot);
    } else {
      Waiter<Connection> waiter = new Waiter<>(server.now, maxWait);
      // An open handle is not held to maxWaiters, which the simulation checks.
      waiter.resumes = pool.state.limits.maxWaiters == Integer.MAX_VALUE && rarely();
      pool.blockingBorrow.join(key, waiter);
      waiting.add(waiter);
    }
  }

  /** The owner of a shared lease has only one at a time. */
  private boolean isWanted(String key) {
    return Stream.concat(waiting.stream(), served.stream())
            .anyMatch(each -> each.subPool != null && each.subPool.key.equals(key))
        || held.stream().anyMatch(lease -> lease.slot.connection().key.equals(key));
  }

  private void hold(Slot<Connection> slot) {
    Lease lease = new Lease(slot);

    held.add(lease);
    if (slot.connection().key.equals("shared")) {
      slot.share(lease.number, () -> giveBack(lease));
    } else if (rarely()) {
      slot.enlisted(lease.number, "a transaction");
    }
  }

  private void wake(Waiter<Connection> waiter, boolean interrupted) {
    pool.blockingBorrow.wokenUp(waiter);
    check();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (!pool.blockingBorrow.stays(waiter)) {
      waiting.remove(waiter);
      if (served.remove(waiter) && interrupted) {
        onReturn(waiter.slot.connection());
      }
      try {
        hold(pool.blockingBorrow.leave(waiter));
      } catch (BorrowException e) {
        assertThat(
                e.kind() != BorrowException.Kind.TIMEOUT
                    || server.now - waiter.since >= waiter.maxWait)
            .as("a timeout comes no earlier than its deadline")
            .isTrue();
      }
    }
    assertThat(Thread.interrupted()).isEqualTo(interrupted);
  }

  private void wakeAll() {
    check();
    List.copyOf(waiting).forEach(waiter -> wake(waiter, false));
    check();
    List.copyOf(served).forEach(waiter -> wake(waiter, false));
  }

  private void use(Lease lease) {
    Connection connection = lease.slot.connection();
    switch (random.nextInt(10)) {
      case 0 -> lease.resetting |= lease.slot.beginReset(lease.number);
      case 1 -> connection.banned |= lease.slot.revoke(lease.number, CloseReason.REVOKED);
      case 2 -> {
        connection.banned = true;
        lease.slot.reportBroken();
      }
      default -> giveBack(lease);
    }
  }

  private void giveBack(Lease lease) {
    if (held.remove(lease)) {
      ended.add(lease);
      onReturn(lease.slot.connection());
      if (lease.resetting) {
        lease.slot.endReset(lease.number);
      } else {
        lease.slot.release(lease.number);
      }
    }
  }

  private void misuse(Lease stale) {
    Slot<Connection> slot = stale.slot;
    long word = slot.word();
    Slot.LeaseInfo info = slot.currentLeaseInfo();
    assertThat(slot.isHeld(stale.number)).isFalse();
    assertThat(slot.release(stale.number)).isFalse();
    assertThat(slot.beginReset(stale.number)).isFalse();
    assertThat(slot.revoke(stale.number, CloseReason.REVOKED)).isFalse();
    slot.endReset(stale.number);
    slot.enlisted(stale.number, "an old transaction");
    assertThat(slot.word()).as("the slot after calls with an ended lease").isEqualTo(word);
    assertThat(slot.currentLeaseInfo()).as("the next lease's note").isSameAs(info);
  }

  private void operate() {
    switch (random.nextInt(11)) {
      case 0 -> {
        server.connections.forEach(connection -> connection.banned = true);
        pool.clear(CloseReason.CLEARED);
      }
      case 1 -> any(List.copyOf(pool.subPools.all()), this::clear);
      case 2 -> pool.evict();
      case 3 -> any(pool.state.slots.copy(), slot -> pool.closeConnection(slot.id));
      case 4 -> pool.setSuspended(rarely());
      case 5 -> server.outOfThreads = rarely();
      case 6 -> {
        pool.setSuspended(false);
        server.outOfThreads = false;
      }
      case 7, 8 -> failTick();
      case 9 -> freeze();
      default -> change("maxTotal", 2 + random.nextInt(5));
    }
  }

  /** Stops the housekeeper at one of its readings of the clock, which lie all over a tick. */
  private void failTick() {
    server.now += oneOf(100, 1000) * MILLIS;
    tickedAt = server.now;
    server.readingsUntilError = 1 + random.nextInt(6);
    runtime.tick();
    server.readingsUntilError = 0;
    pool.view().health();
  }

  /** Lets time pass without the housekeeper, which then runs after the borrowers. */
  private void freeze() {
    server.now += 1200 * MILLIS;
    tickedAt = server.now;
  }

  private void clear(SubPool<?, Connection> key) {
    server.connections.forEach(connection -> connection.banned |= connection.key.equals(key.key));
    key.clear(CloseReason.CLEARED);
  }

  private void change(String setting, int value) {
    check();
    configuration = configuration.with(setting, Integer.toString(value));
    pool.reconfigure(configuration.values());
  }

  private void pass(int millis) {
    for (long left = millis * MILLIS; left > 0; ) {
      check();
      long stride = Math.min(left, tickedAt + PoolRuntime.TICK - server.now);
      left -= stride;
      server.now += stride;
      if (server.now - tickedAt >= PoolRuntime.TICK) {
        tickedAt = server.now;
        runtime.tick();
      }
    }
  }

  /** Workers are prompt, and borrowers give back at once all but what they share. */
  private void passCalmly(int millis) {
    for (int left = millis; left > 0; left -= 100) {
      pass(100);
      do {
        check();
        held.stream().filter(lease -> !lease.slot.yields()).toList().forEach(this::giveBack);
        server.runAll();
        wakeAll();
      } while (held.stream().anyMatch(lease -> !lease.slot.yields()));
    }
  }

  private void onLend(Connection connection) {
    require(!connection.lent, "lent twice");
    require(!connection.closed, "lent after its close");
    require(!connection.banned, "lent after it was cleared or found dead");
    require(
        server.now - connection.lastSignOfLife <= 500 * MILLIS, "lent after 500 ms unvalidated");
    require(!pool.state.suspended, "lent while suspended");
    connection.lent = true;
  }

  private void onReturn(Connection connection) {
    connection.lent = false;
    connection.lastSignOfLife = server.now;
  }

  private void check() {
    for (Waiter<Connection> waiter : List.copyOf(waiting)) {
      if (waiter.slot != null) {
        require(waiter.slot.connection().key.equals(waiter.subPool().key), "lent to another key");
        onLend(waiter.slot.connection());
        waiting.remove(waiter);
        served.add(waiter);
      } else if (waiter.isWaiting() && !pool.state.suspended && waiter.subPool().poller == null) {
        for (Slot<Connection> slot : waiter.subPool().slots) {
          long unfit = SlotWord.STATE | SlotWord.SUSPECT | SlotWord.RETIRING;
          require((slot.word() & unfit) != SlotWord.IDLE, "idle beside its waiter");
        }
      }
    }
    Limits limits = pool.state.limits;
    require(
        pool.state.total() <= Math.max(limits.maxTotal, lastTotal) || limits.grows(), "cap passed");
    lastTotal = pool.state.total();
    // A late connection may take the place of a younger open, which then does not count.
    long displaced =
        pool.state.overdueTasks.copy().stream()
            .filter(task -> task.isOpen() && server.now - task.startedAt < task.timeLimit)
            .count();
    require(displaced <= server.lateOpens, "an open lost its place too early");
    require(
        server.connections.size() <= pool.state.total() + server.overdueTasks() + displaced,
        "open but not counted");
    require(pool.state.waiters - pool.state.exemptWaiters <= limits.maxWaiters, "too many waiters");
    highestCap = Math.max(highestCap, limits.maxTotal);
    require(
        pool.state.exemptWaiters <= Math.min(highestCap, pool.state.waiters), "too many exempt");
    for (SubPool<String, Connection> key : pool.subPools.all()) {
      require(key.slots.length <= limits.maxTotalPerKey || limits.grows(), "key's cap passed");
    }
    assertThat(server.violations).isEmpty();
  }

  private void require(boolean holds, String otherwise) {
    if (!holds) {
      server.violations.add(otherwise);
    }
  }

  private <T> void any(List<T> candidates, Consumer<T> action) {
    if (!candidates.isEmpty()) {
      action.accept(candidates.get(random.nextInt(candidates.size())));
    }
  }

  @SafeVarargs
  private <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private boolean rarely() {
    return random.nextInt(5) == 0;
  }
}
