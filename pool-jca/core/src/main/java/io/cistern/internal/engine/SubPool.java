package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.stats.Statistics;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One key's connections and waiters, and the lock-free way to borrow them.
 *
 * <ul>
 *   <li>{@code slots} is replaced, never changed, and only under the pool's lock.
 *   <li>A hint is only a guess at a free slot. The housekeeper wipes the hints, borrowers then take
 *       the first free slot again, and so the slots beyond the concurrency fall idle.
 *   <li>A returner frees its slot and then reads {@code handOver}, and the dispatcher sets {@code
 *       handOver} and then reads the slots. The plain return has no fence, so within nanoseconds of
 *       each other both can miss; the first waiter therefore looks again after a millisecond, and
 *       so does each later return and tick.
 *   <li>While there are waiters and {@code handOver} is not set, one of them is the {@code
 *       watcher}, who looks for itself.
 * </ul>
 */
public final class SubPool<K, C> {
  private static final int HINTS = 64;

  /** Less than it takes to wake a thread. */
  private static final long BRIEF_LEASE = TimeUnit.MICROSECONDS.toNanos(10);

  final KeyedPool<K, C> pool;
  final K key;
  private final String label;
  private final @Nullable Slot<C>[] hints = newSlots(HINTS);

  volatile Slot<C>[] slots = newSlots(0);

  /** Whether returned connections go to the waiters, and newcomers to the end of the queue. */
  volatile boolean handOver;

  /** Whether it has connected, and no other key has taken over its label since. */
  volatile boolean live;

  /** Above zero while most timed leases are brief. Changed racily, since it is only a guess. */
  private int brevity;

  // Guarded by the pool's lock.
  final Deque<Waiter<C>> waiters = new ArrayDeque<>(1);

  /** The chores under way that may end with a connection for this key. */
  final List<Chore> supply = new ArrayList<>(0);

  final Counters tally = new Counters();
  @Nullable Waiter<C> watcher;
  long lastGiver;
  long lastGivenAt;
  boolean pinned;
  boolean retired;
  int closing;
  int stillToOpenInitially;
  long usedAt;

  /** The connects that have failed in a row. */
  int failures;

  boolean inOutage;

  /** Whether its login has worked, and is not known to be outdated. */
  boolean hasConnected;

  long retryAt;
  long connectedAt;

  SubPool(KeyedPool<K, C> pool, K key, long now) {
    this.pool = pool;
    this.key = key;
    label = pool.connector.label(key);
    usedAt = now;
    connectedAt = now - 1;
  }

  public String label() {
    return label;
  }

  /** Whether it is pinned or has connected, and has neither retired nor been replaced. */
  public boolean isLive() {
    return live;
  }

  /** The statistics of the whole pool. */
  public Statistics statistics() {
    return pool.statistics;
  }

  /** The longest that a borrow may take, in nanoseconds. */
  public long maxWait() {
    return pool.limits.maxWait;
  }

  /** Borrows a connection of this key. */
  public Slot<C> borrow() throws BorrowException {
    Slot<C> slot = tryBorrow();
    return slot != null ? slot : pool.waitingRoom.await(key, pool.limits.maxWait);
  }

  /** Closes the idle connections now, and the others when they come back. */
  public Cleared clear(CloseReason reason) {
    return pool.lock.get(() -> pool.clear(this, reason));
  }

  /** Runs one eviction now, and returns how many connections it closes. */
  public int evict() {
    return pool.lock.get(() -> pool.evictor.evict(List.of(this)));
  }

  /** Has each connection validated before it is next lent. */
  public void suspect() {
    pool.lock.run(
        () -> {
          markSuspect();
          pool.dispatcher.dispatch(this);
        });
  }

  /** Borrows, validates and returns a connection, all within one borrow's time. */
  public void test() throws BorrowException {
    suspect();
    Slot<C> slot = borrow();
    slot.release(slot.lease());
  }

  @Nullable Slot<C> tryBorrow() {
    if (handOver || pool.gated) {
      return null;
    }
    Thread borrower = Thread.currentThread();
    int hint = (int) borrower.getId() & (HINTS - 1);
    Slot<C> slot = hints[hint];
    return slot != null && slot.tryLendPlainly(borrower) ? slot : scan(borrower, hint, slot);
  }

  private @Nullable Slot<C> scan(Thread borrower, int hint, @Nullable Slot<C> hinted) {
    if (hinted != null && hinted.tryLend(borrower)) {
      return hinted.lent();
    }
    int active = 1;
    for (Slot<C> slot : slots) {
      if (slot.tryLend(borrower)) {
        // A thread that wants a second connection keeps its hint: hints share their cache lines.
        if (hinted == null || hinted.holder != borrower) {
          hints[hint] = slot;
        }
        tally.sawActive(active);
        return slot.lent();
      }
      active += SlotWord.isBorrowed(slot.word()) ? 1 : 0;
    }
    return null;
  }

  /** Called after a slot has become idle. */
  void returned() {
    if (handOver || pool.gated) {
      pool.dispatchReturn(this);
    }
  }

  void timedLease(long nanos) {
    brevity = Math.max(0, Math.min(3, brevity + (nanos < BRIEF_LEASE ? 1 : -1)));
  }

  boolean hasBriefLeases() {
    return brevity > 0;
  }

  void markSuspect() {
    for (Slot<C> slot : slots) {
      slot.raise(SlotWord.SUSPECT);
    }
  }

  void forgetHints() {
    Arrays.fill(hints, null);
  }

  void add(Slot<C> slot) {
    Slot<C>[] more = Arrays.copyOf(slots, slots.length + 1);
    more[more.length - 1] = slot;
    slots = more;
  }

  void remove(Slot<C> slot) {
    slots = Arrays.stream(slots).filter(other -> other != slot).toArray(SubPool::newSlots);
    forgetHints();
  }

  /** The connections that are open or on their way. */
  int size() {
    return slots.length + opening();
  }

  int opening() {
    int opening = 0;
    for (Chore chore : supply) {
      opening += chore.addsConnection() ? 1 : 0;
    }
    return opening;
  }

  int active() {
    int active = 0;
    for (Slot<C> slot : slots) {
      active += SlotWord.isBorrowed(slot.word()) ? 1 : 0;
    }
    return active;
  }

  int minIdle(Limits limits) {
    int asked = pinned ? Math.max(limits.minIdle, limits.minIdlePerKey) : limits.minIdlePerKey;
    return Math.min(asked, limits.maxIdlePerKey);
  }

  @SuppressWarnings("unchecked")
  private static <C> Slot<C>[] newSlots(int length) {
    return (Slot<C>[]) new Slot<?>[length];
  }
}
