package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose waiters need a further connection, in order and sorted into classes by how likely
 * an open is to succeed. Each class but the working keys has a {@link ConnectBudget}. Filing a key
 * and finding the first keys of a class take logarithmic time, however many keys wait.
 */
final class OpenQueues<C> {
  /** A key that was in use or has connected within this time counts as working. */
  static final long RECENT = TimeUnit.SECONDS.toNanos(1);

  /** A working key may meet a full server this often in a row while places change hands. */
  private static final int PASSING_REFUSALS = 3;

  /** Retries get the next turn after this many first tries, so that new keys cannot starve them. */
  private static final int MOST_FIRST_TRIES_IN_A_ROW = 3;

  // A key's standing decides whose waiter makes way in a full queue. The worst is the lowest.
  private static final int FAILING = 0;
  private static final int UNTRIED = 1;
  private static final int DORMANT = 2;
  private static final int WORKING = 3;

  /**
   * A key's entry in one queue.
   *
   * @param time when the key's first waiter arrived, or when its backoff ends
   * @param serial tells entries with the same rank and time apart
   */
  record Entry<C>(int rank, long time, long serial, SubPool<?, C> subPool, Queue<C> queue) {}

  /** The keys of one class. */
  static final class Queue<C> {
    final @Nullable ConnectBudget budget;
    final NavigableSet<Entry<C>> entries = new TreeSet<>(OpenQueues::compare);

    Queue(@Nullable ConnectBudget budget) {
      this.budget = budget;
    }
  }

  private final Queue<C> working = new Queue<>(null);

  /** The working keys that the server's limit binds. They must not hold up those that have room. */
  private final Queue<C> limited = new Queue<>(null);

  /** The keys that have connected before, and have no recent sign that they still can. */
  private final Queue<C> dormant;

  /** The keys that have never connected, and have not failed yet. */
  private final Queue<C> untried;

  /** The keys that fail or hang. They share the budget of the untried keys. */
  private final Queue<C> failing;

  private final Queue<C> serverFull;
  private final Queue<C> backingOff = new Queue<>(null);
  private final List<Queue<C>> classes;

  @GuardedBy(HELD)
  private Map<SubPool<?, C>, Entry<C>> entries = new HashMap<>();

  /** For each standing below WORKING, the keys that have waiters, whether or not they are filed. */
  private final List<Set<SubPool<?, C>>> withWaiters =
      List.of(new LinkedHashSet<>(), new LinkedHashSet<>(), new LinkedHashSet<>());

  @GuardedBy(HELD)
  private long serial;

  @GuardedBy(HELD)
  private int firstTriesInARow;

  OpenQueues(long now) {
    dormant = new Queue<>(new ConnectBudget(true, now));
    untried = new Queue<>(new ConnectBudget(false, now));
    failing = new Queue<>(untried.budget);
    serverFull = new Queue<>(new ConnectBudget(false, now));
    classes = List.of(working, limited, dormant, untried, failing, serverFull);
  }

  /** Orders by rank, and then by time. Times are compared by difference, since a clock may wrap. */
  static int compare(Entry<?> one, Entry<?> other) {
    if (one.rank() != other.rank()) {
      return Integer.compare(one.rank(), other.rank());
    }
    long age = one.time() - other.time();
    return Long.signum(age != 0 ? age : one.serial() - other.serial());
  }

  List<Queue<C>> classes() {
    return classes;
  }

  @GuardedBy(HELD)
  boolean isEmpty() {
    return entries.isEmpty();
  }

  @GuardedBy(HELD)
  Queue<C> classOf(SubPool<?, C> subPool, long now) {
    boolean bound = ServerLimit.binds(subPool, now);
    if (subPool.backoff.cause() == Backoff.Cause.SERVER_FULL) {
      boolean passing = subPool.backoff.failures() <= PASSING_REFUSALS && !subPool.hangs(now);
      return passing && hasSignOfLife(subPool, now) ? limited : serverFull;
    }
    if (subPool.pinned) {
      return bound ? limited : working;
    }
    if (subPool.isFailing(now)) {
      return failing;
    }
    if (!subPool.hasConnected) {
      return untried;
    }
    if (hasSignOfLife(subPool, now)) {
      return bound ? limited : working;
    }
    return bound ? serverFull : dormant;
  }

  @GuardedBy(HELD)
  private static boolean hasSignOfLife(SubPool<?, ?> subPool, long now) {
    for (Slot<?> slot : subPool.slots) {
      if (now - slot.aliveAt < RECENT) {
        return true;
      }
    }
    return now - subPool.busyAt < RECENT
        || (now - subPool.connectedAt < RECENT && ServerLimit.binds(subPool, now));
  }

  /**
   * The keys of a silent shard move from the dormant class to the failing class as they time out.
   * While dormant keys hang, the two classes therefore share one tenth of the cap.
   */
  @GuardedBy(HELD)
  int opensSharedWith(Queue<C> queue, SubPool<?, C> subPool) {
    ConnectBudget ofDormant = requireNonNull(dormant.budget);
    if (!ofDormant.isHanging() || !subPool.hasConnected) {
      return 0;
    }
    return queue == dormant ? requireNonNull(failing.budget).underWay() : ofDormant.underWay();
  }

  /** Counts the keys that want a place from the budget of this class. */
  @GuardedBy(HELD)
  int queuedWith(Queue<C> queue) {
    return queue.budget == untried.budget
        ? untried.entries.size() + failing.entries.size()
        : queue.entries.size();
  }

  boolean isOfRetries(Queue<C> queue) {
    return queue == failing;
  }

  /** Of two classes that both have a key ready, tells whether the first must let the second go. */
  @GuardedBy(HELD)
  boolean yields(Queue<C> queue, Queue<C> other) {
    return firstTriesInARow < MOST_FIRST_TRIES_IN_A_ROW
        ? queue == failing && other == untried
        : queue == untried && other == failing;
  }

  @GuardedBy(HELD)
  void turnTaken(Queue<C> queue) {
    if (queue == untried) {
      firstTriesInARow = Math.min(firstTriesInARow + 1, MOST_FIRST_TRIES_IN_A_ROW);
    } else if (queue == failing) {
      firstTriesInARow = 0;
    }
  }

  /** Whether the key waits for its turn in a class whose opens fail or hang. */
  @GuardedBy(HELD)
  boolean isHeldBack(SubPool<?, C> subPool) {
    Entry<C> entry = entries.get(subPool);
    ConnectBudget budget = entry == null ? null : entry.queue().budget;
    return budget != null && (budget.isFailing() || budget.isHanging());
  }

  /** Returns a key with waiters that is less likely to be served than this key, if there is one. */
  @GuardedBy(HELD)
  @Nullable SubPool<?, C> waitingWithWorseRecord(SubPool<?, C> subPool, long now) {
    int own = standingOf(subPool, now);
    // Dormant keys are suspect only while the opens of their class hang.
    int suspect = requireNonNull(dormant.budget).isHanging() ? WORKING : DORMANT;
    for (int worse = FAILING; worse < Math.min(own, suspect); worse++) {
      // Only the few keys that have changed in this section can be out of date.
      for (SubPool<?, C> other : withWaiters.get(worse)) {
        if (other != subPool && !other.waiters.isEmpty()) {
          return other;
        }
      }
    }
    return null;
  }

  @GuardedBy(HELD)
  void noteWaiters(SubPool<?, C> subPool, long now) {
    int standing = subPool.waiters.isEmpty() ? WORKING : standingOf(subPool, now);
    for (int i = 0; i < withWaiters.size(); i++) {
      Set<SubPool<?, C>> keys = withWaiters.get(i);
      if (i == standing) {
        keys.add(subPool);
      } else if (!keys.isEmpty()) {
        keys.remove(subPool);
      }
    }
  }

  @GuardedBy(HELD)
  private int standingOf(SubPool<?, C> subPool, long now) {
    Queue<C> queue = classOf(subPool, now);
    if (queue.budget == null) {
      return WORKING;
    }
    if (subPool.isFailing(now)) {
      return FAILING;
    }
    return subPool.hasConnected ? DORMANT : UNTRIED;
  }

  /**
   * Files a key in its class. Keys that only lack room are ordered by rank, and the others by
   * arrival.
   */
  @GuardedBy(HELD)
  void file(SubPool<?, C> subPool, int rank, long now) {
    Queue<C> queue = classOf(subPool, now);
    file(
        subPool,
        queue,
        queue.budget == null || queue == serverFull ? rank : 0,
        subPool.waitingSince());
  }

  @GuardedBy(HELD)
  void fileUntilRetry(SubPool<?, C> subPool) {
    file(subPool, backingOff, 0, subPool.backoff.retryAt());
  }

  /** Returns a key whose backoff has ended, if there is one. */
  @GuardedBy(HELD)
  @Nullable SubPool<?, C> dueForRetry(long now) {
    Entry<C> first = backingOff.entries.isEmpty() ? null : backingOff.entries.first();
    return first != null && now - first.time() >= 0 ? first.subPool() : null;
  }

  @GuardedBy(HELD)
  void remove(SubPool<?, C> subPool) {
    Entry<C> entry = entries.isEmpty() ? null : entries.remove(subPool);
    if (entry != null) {
      entry.queue().entries.remove(entry);
    }
  }

  /** The keys of a class that arrived at or after a time, oldest first. */
  @GuardedBy(HELD)
  Set<Entry<C>> arrivedSince(Queue<C> queue, long time) {
    if (queue.entries.isEmpty()) {
      return Set.of();
    }
    Entry<C> bound = new Entry<>(0, time, -1, queue.entries.first().subPool(), queue);
    return queue.entries.tailSet(bound);
  }

  /** Empties the queues and the budgets' counts, for a repair. */
  @GuardedBy(HELD)
  void reset() {
    entries = new HashMap<>();
    withWaiters.forEach(Set::clear);
    backingOff.entries.clear();
    for (Queue<C> queue : classes) {
      queue.entries.clear();
      if (queue.budget != null) {
        queue.budget.resetCounts();
      }
    }
  }

  @GuardedBy(HELD)
  private void file(SubPool<?, C> subPool, Queue<C> queue, int rank, long time) {
    Entry<C> old = entries.get(subPool);
    if (old == null || old.queue() != queue || old.rank() != rank || old.time() != time) {
      remove(subPool);
      Entry<C> entry = new Entry<>(rank, time, serial++, subPool, queue);
      entries.put(subPool, entry);
      queue.entries.add(entry);
    }
  }
}
