package io.cistern.concurrency;

import io.cistern.concurrency.Ledger.Stub;
import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.PoolListener;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import io.cistern.mbeans.PoolStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jetbrains.lincheck.datastructures.Validate;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.Outcome;

/**
 * A real pool, what threads may do to it, and the verdict once they have. Borrowers wait forever
 * and no housekeeper runs, so a lost wake-up is a hang. A worker's task runs on the thread that
 * asked for it, which by then holds no lock.
 */
@Outcome(id = Race.SOUND, expect = Expect.ACCEPTABLE)
@Outcome(expect = Expect.FORBIDDEN)
public abstract class Race {
  static final String SOUND = "sound";
  static final PoolSettings ONE = settings(1);
  static final PoolSettings TWO = settings(2);

  private record Lease(Slot<Stub> slot, long number) {}

  final PoolRuntime runtime;
  final KeyedPool<String, Stub> pool;
  private final Ledger ledger = new Ledger();
  private final AtomicLong now = new AtomicLong();
  private final AtomicInteger uses = new AtomicInteger();
  private final List<Slot<Stub>> held = new ArrayList<>();
  private volatile int clearsEnded;
  private volatile boolean closing;
  private volatile Lease shown;

  Race(PoolSettings settings) {
    ledger.highestCap = settings.maxTotal();
    runtime = new PoolRuntime(Runnable::run, loop -> {}, now::get);
    pool = KeyedPool.start(settings, ledger, new PoolListener() {}, runtime);
  }

  private static PoolSettings settings(int cap) {
    Map<String, String> given =
        Map.of(
            "url", "stub", "maxTotal", "" + cap, "maxWaitMillis", "-1", "shutdownWaitMillis", "0");
    return Configuration.read(PoolSettings.class, given).values();
  }

  /** Leaves an idle connection for each key given. */
  final void open(String... keys) {
    for (String key : keys) {
      hold(key);
    }
    releaseHeld();
  }

  /** Borrows a connection until the verdict. */
  final void hold(String key) {
    try {
      held.add(pool.borrow(key, Duration.ZERO));
    } catch (BorrowException e) {
      ledger.require(false, "capacity was lost");
    }
  }

  final void pass(Duration time) {
    now.addAndGet(time.toNanos());
  }

  final void use(String key) {
    release(work(key, null, null));
  }

  final void useIfFree(String key) {
    int clears = clearsEnded;
    Slot<Stub> slot = pool.tryBorrow(key);
    if (slot != null) {
      release(workOn(slot, key, clears));
    }
  }

  final void useWithoutWaiting(String key) {
    release(work(key, Duration.ZERO, Kind.TIMEOUT));
  }

  final void useInterrupted(String key) {
    Thread.currentThread().interrupt();
    release(work(key, null, Kind.INTERRUPTED));
    ledger.require(Thread.interrupted(), "the interrupt was swallowed");
  }

  final void useAndReset(String key) {
    Lease lease = work(key, null, null);
    if (lease != null && lease.slot.beginReset(lease.number)) {
      touch(lease.slot.connection());
      lease.slot.endReset(lease.number);
    }
  }

  final void useAndShowTheLease(String key) {
    Lease lease = work(key, null, null);
    shown = lease;
    release(lease);
  }

  final void returnTheShownLease() {
    release(shown);
  }

  final void clear() {
    int number = ledger.clearsBegun.incrementAndGet();
    pool.clear(CloseReason.CLEARED);
    clearsEnded = number;
  }

  final void resize(PoolSettings settings) {
    if (settings == TWO) {
      ledger.highestCap = 2;
    }
    pool.reconfigure(settings);
  }

  final void close() {
    closing = true;
    pool.close();
  }

  /** Returns the lease, still held, or null if the borrow failed. */
  private Lease work(String key, Duration maxWait, Kind mayFail) {
    int clears = clearsEnded;
    Slot<Stub> slot;
    try {
      slot = maxWait == null ? pool.borrow(key) : pool.borrow(key, maxWait);
    } catch (BorrowException e) {
      ledger.require(e.kind() == mayFail || (e.kind() == Kind.CLOSED && closing), e.getMessage());
      return null;
    } catch (RuntimeException e) {
      ledger.require(false, e.toString());
      return null;
    }
    return workOn(slot, key, clears);
  }

  private Lease workOn(Slot<Stub> slot, String key, int clears) {
    Lease lease = new Lease(slot, slot.lease());
    Stub stub = slot.connection();
    ledger.require(stub.key.equals(key), "lent to another key");
    ledger.require(stub.clearsBefore >= clears, "lent after it was cleared");
    touch(stub);
    ledger.require(slot.isHeld(lease.number) || slot.isRetiring(), "the lease ended by itself");
    return lease;
  }

  private void touch(Stub stub) {
    uses.incrementAndGet();
    ledger.require(!stub.inUse, "lent twice");
    stub.inUse = true;
    ledger.require(!stub.closedGently, "lent after its close");
    stub.uses++;
    stub.inUse = false;
  }

  private static void release(Lease lease) {
    if (lease != null) {
      lease.slot.release(lease.number);
    }
  }

  private void releaseHeld() {
    held.forEach(slot -> slot.release(slot.lease()));
    held.clear();
  }

  /** Called when the threads have ended. It closes the pool. */
  final String verdict() {
    releaseHeld();
    runtime.tick();
    PoolStatus status = pool.view().status();
    ledger.require(status.numActive() == 0, "a connection stayed borrowed");
    ledger.require(status.numWaiters() == 0, "a waiter stayed in the queue");
    ledger.require(status.numIdle() == ledger.open.get(), "an open connection was lost");
    ledger.require(status.numTotal() == status.numIdle(), "a place under the cap was lost");
    ledger.require(status.numTotal() <= status.maxTotal(), "still above the cap");
    ledger.require(!closing || status.numTotal() == 0, "open after the shutdown");
    if (ledger.violation == null) {
      pool.close();
    }
    int seen = 0;
    for (Stub stub : ledger.opened) {
      ledger.require(stub.closes.get() == 1, "never closed");
      seen += stub.uses;
    }
    ledger.require(seen == uses.get(), "a borrower missed the last one's writes");
    return ledger.violation == null ? SOUND : ledger.violation;
  }

  @Validate
  public final void isSound() {
    String verdict = verdict();
    if (!verdict.equals(SOUND)) {
      throw new AssertionError(verdict);
    }
  }
}
