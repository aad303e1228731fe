package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.stats.Statistics;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One key's connections and waiters, and the lock-free way to borrow the connections.
 *
 * <ul>
 *   <li>The array {@code slots} is replaced, never changed, and only under the pool's lock.
 *   <li>A hint is only a guess at a free slot. The housekeeper wipes the hints, borrowers then take
 *       the first free slot again, and so the slots beyond the concurrency fall idle.
 *   <li>A returning thread frees its slot and then reads {@code waitersFirst}; the dispatcher sets
 *       {@code waitersFirst} and then reads the slots. The fast return has no fence, so within
 *       nanoseconds the two threads can miss each other. The first waiter therefore looks again
 *       after a millisecond, and so does each later return and tick.
 *   <li>While there are waiters and {@code waitersFirst} is not set, one of the waiters is the
 *       {@code poller}, which looks for idle connections by itself.
 * </ul>
 */
public final class SubPool<K, C> extends NodeList.Node {
  private static final int HINTS = 64;

  /** This is less than the time that waking a thread takes. */
  private static final long BRIEF_LEASE = TimeUnit.MICROSECONDS.toNanos(10);

  final PoolState<K, C> state;
  final K key;
  private final String label;
  private final @Nullable Slot<C>[] hints = newSlots(HINTS);

  volatile Slot<C>[] slots = newSlots(0);

  /** Whether returned connections go to the waiters, and newcomers to the end of the queue. */
  volatile boolean waitersFirst;

  /** Whether the key has connected, and no other key has taken over its label since. */
  volatile boolean live;

  /** The most connections seen borrowed at once. A lost update only lowers a sampled figure. */
  int peakActive;

  /** Above zero while most timed leases are brief. It is only a guess, so updates may race. */
  private int brevity;

  @GuardedBy(HELD)
  final NodeList<Waiter<C>> waiters = new NodeList<>();

  /** The tasks under way that may end with a connection for this key. */
  @GuardedBy(HELD)
  final List<IoTask<C>> pendingTasks = new ArrayList<>(0);

  @GuardedBy(HELD)
  final Counters counters = new Counters();

  @GuardedBy(HELD)
  final Backoff backoff;

  @GuardedBy(HELD)
  @Nullable Waiter<C> poller;

  /** The thread that last returned a connection through the lock, and the time of that return. */
  @GuardedBy(HELD)
  long lastReturner;

  @GuardedBy(HELD)
  long lastReturnAt;

  @GuardedBy(HELD)
  boolean pinned;

  @GuardedBy(HELD)
  boolean retired;

  @GuardedBy(HELD)
  boolean inOutage;

  /** Whether the key's login has worked, and is not known to be outdated. */
  @GuardedBy(HELD)
  boolean hasConnected;

  /** Until when the {@link ServerLimit} applies to the key. */
  @GuardedBy(HELD)
  long limitedUntil;

  /** Whether a validation was given up unanswered, and the server has not answered since. */
  @GuardedBy(HELD)
  boolean unanswered;

  /** Whether a close has just freed a place for this key. */
  @GuardedBy(HELD)
  boolean placeGranted;

  /** Whether an open has just succeeded, so that the next open for the minimum may start. */
  @GuardedBy(HELD)
  boolean justConnected;

  /** How many waiters, from the front of the queue, the {@link WaiterLimit} does not count. */
  @GuardedBy(HELD)
  int exemptWaiters;

  @GuardedBy(HELD)
  int closing;

  @GuardedBy(HELD)
  int stillToOpenInitially;

  /** When a borrower last asked for the key, or was seen to use it. */
  @GuardedBy(HELD)
  long usedAt;

  /** When a connection of the key that had been lent before was last seen in use. */
  @GuardedBy(HELD)
  long busyAt;

  @GuardedBy(HELD)
  long connectedAt;

  /** When the queue formed or a connection was last added, which both change the queue's pace. */
  @GuardedBy(HELD)
  long paceBeganAt;

  @GuardedBy(HELD)
  long servedSincePaceBegan;

  /** How many connects and validations have succeeded. */
  @GuardedBy(HELD)
  long answers;

  /** Whether a {@link Probe} added the key, and not a borrower. */
  @GuardedBy(HELD)
  boolean addedByProbe;

  /** Whether an operator tests a key that may lack a login, so that a failure is no outage. */
  @GuardedBy(HELD)
  boolean onlyTested;

  SubPool(PoolState<K, C> state, K key, Backoff backoff, long now) {
    this.state = state;
    this.key = key;
    this.backoff = backoff;
    label = state.connector.label(key);
    usedAt = now;
    busyAt = now - Limits.LONG_AGO;
    connectedAt = now - Limits.LONG_AGO;
    limitedUntil = now;
  }

  public String label() {
    return label;
  }

  /** The tenant that the key belongs to, or null in a pool without tenants. */
  public @Nullable String tenant() {
    return state.connector.tenant(key);
  }

  /** Whether the key is pinned or has connected, and has neither retired nor been replaced. */
  public boolean isLive() {
    return live;
  }

  /** The statistics of the whole pool. */
  public Statistics statistics() {
    return state.statistics;
  }

  /** The longest that a borrow may take, in nanoseconds. */
  public long maxWait() {
    return state.limits.maxWait;
  }

  /** Borrows a connection of this key. */
  public Slot<C> borrow() throws BorrowException {
    Slot<C> slot = tryBorrow();
    return slot != null ? slot : state.callbacks.await(key);
  }

  /** Closes the idle connections now, and the others when they come back. */
  public Cleared clear(CloseReason reason) {
    return state.callbacks.clear(this, reason);
  }

  /** Runs one eviction now, and returns how many connections it closes. */
  public int evict() {
    return state.callbacks.evict(this);
  }

  /** Has each connection validated before it is next lent. */
  public void suspect() {
    state.callbacks.suspect(this);
  }

  /**
   * Borrows an idle connection of the caller's liking, unless somebody waits. The test reads
   * connections that other threads may be using, so its answer can only be a hint.
   */
  public @Nullable Slot<C> tryBorrow(Predicate<C> preferred) {
    Thread borrower = Thread.currentThread();
    for (Slot<C> slot : slots) {
      if (!slot.isWanted()
          && slot.isIdle()
          && preferred.test(slot.connection())
          && slot.tryLend(borrower)) {
        return begin(slot);
      }
    }
    return null;
  }

  /** Borrows an idle connection if that takes no waiting, and otherwise returns null. */
  public @Nullable Slot<C> tryBorrow() {
    if (waitersFirst || state.fastPathClosed) {
      return null;
    }
    Thread borrower = Thread.currentThread();
    int hint = (int) borrower.getId() & (HINTS - 1);
    Slot<C> slot = hints[hint];
    return slot != null && slot.tryLendFast(borrower) ? slot : scan(borrower, hint, slot);
  }

  private @Nullable Slot<C> scan(Thread borrower, int hint, @Nullable Slot<C> hinted) {
    Slot<C> taken = hinted != null && hinted.tryLend(borrower) ? hinted : null;
    Slot<C>[] all = slots;
    for (int i = 0, active = 1; taken == null && i < all.length; i++) {
      if (all[i].tryLend(borrower)) {
        taken = all[i];
        // A thread that wants a second connection keeps its hint: hints share their cache lines.
        if (hinted == null || hinted.holder != borrower) {
          hints[hint] = taken;
        }
        if (active > peakActive) {
          peakActive = active;
        }
      } else if (SlotWord.isBorrowed(all[i].word())) {
        active++;
      }
    }
    return taken == null ? null : begin(taken);
  }

  private Slot<C> begin(Slot<C> taken) {
    try {
      taken.beginLease(0);
    } catch (Throwable e) {
      taken.failedLease = (taken.word & -SlotWord.GENERATION) | SlotWord.LENT;
      throw e;
    }
    return taken;
  }

  /** Runs after a slot has become idle. */
  void returned() {
    if (waitersFirst || state.fastPathClosed) {
      state.callbacks.returned(this);
    }
  }

  void timedLease(long nanos) {
    brevity = Math.max(0, Math.min(3, brevity + (nanos < BRIEF_LEASE ? 1 : -1)));
  }

  boolean hasBriefLeases() {
    return brevity > 0;
  }

  void sawActive(int active) {
    if (active > peakActive) {
      peakActive = active;
    }
  }

  void markSuspect() {
    for (Slot<C> slot : slots) {
      slot.raise(SlotWord.SUSPECT);
    }
  }

  void forgetHints() {
    Arrays.fill(hints, null);
  }

  int active() {
    int active = 0;
    for (Slot<C> slot : slots) {
      active += SlotWord.isBorrowed(slot.word()) ? 1 : 0;
    }
    return active;
  }

  @GuardedBy(HELD)
  void setSlots(List<Slot<C>> current) {
    slots = current.toArray(newSlots(0));
  }

  @GuardedBy(HELD)
  void add(Slot<C> slot) {
    Slot<C>[] more = Arrays.copyOf(slots, slots.length + 1);
    more[more.length - 1] = slot;
    slots = more;
  }

  @GuardedBy(HELD)
  void remove(Slot<C> slot) {
    List<Slot<C>> others = new ArrayList<>(Arrays.asList(slots));
    others.remove(slot);
    setSlots(others);
    forgetHints();
  }

  @GuardedBy(HELD)
  void beginPace(long now) {
    paceBeganAt = now;
    servedSincePaceBegan = 0;
  }

  /** When the first waiter arrived. There must be a waiter. */
  @GuardedBy(HELD)
  long waitingSince() {
    return waiters.first().since;
  }

  /** The number of connections that are open or on their way. */
  @GuardedBy(HELD)
  int size() {
    return slots.length + pendingOpens();
  }

  /** Counts the opens under way, and the closes that make room for an open. */
  @GuardedBy(HELD)
  int pendingOpens() {
    int opens = 0;
    for (IoTask<C> task : pendingTasks) {
      opens += task.holdsPlace() ? 1 : 0;
    }
    return opens;
  }

  /** Counts the pending opens that have not stalled. */
  @GuardedBy(HELD)
  int promptOpens(long now) {
    int opens = 0;
    for (IoTask<C> task : pendingTasks) {
      opens += task.holdsPlace() && !task.isStalled(now) ? 1 : 0;
    }
    return opens;
  }

  @GuardedBy(HELD)
  int stalledTasks(long now) {
    int stalled = 0;
    for (IoTask<C> task : pendingTasks) {
      stalled += task.isStalled(now) ? 1 : 0;
    }
    return stalled;
  }

  /** Whether the key's connects or validations fail or hang. */
  @GuardedBy(HELD)
  boolean isFailing(long now) {
    return backoff.failures() > 0 || hangs(now);
  }

  /** A main key that nobody has asked for may have no login, if each caller supplies one. */
  @GuardedBy(HELD)
  boolean mayLackLogin(long now) {
    return !hasConnected && !isFailing(now) && !key.equals(state.connector.ownKey());
  }

  boolean hasBorrowersLogin() {
    return state.connector.hasBorrowersLogin(key);
  }

  @GuardedBy(HELD)
  boolean hangs(long now) {
    return unanswered || stalledTasks(now) > 0;
  }

  /** Whether every connection is being validated, so that the key's fate will soon be known. */
  @GuardedBy(HELD)
  boolean awaitsValidation(long now) {
    for (Slot<C> slot : slots) {
      if (SlotWord.state(slot.word()) != SlotWord.VALIDATING) {
        return false;
      }
    }
    return slots.length > 0 && !hangs(now);
  }

  /** Counts the waiters for whom no task that has not stalled is bringing a connection. */
  @GuardedBy(HELD)
  int uncoveredWaiters(long now) {
    return waiters.size() - pendingTasks.size() + stalledTasks(now);
  }

  @GuardedBy(HELD)
  int minIdle(Limits limits) {
    int asked = pinned ? Math.max(limits.minIdle, limits.minIdlePerKey) : limits.minIdlePerKey;
    return Math.min(asked, limits.maxIdlePerKey);
  }

  @SuppressWarnings("unchecked")
  private static <C> Slot<C>[] newSlots(int length) {
    return (Slot<C>[]) new Slot<?>[length];
  }
}
