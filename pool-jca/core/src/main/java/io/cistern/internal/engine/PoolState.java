package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.SerialQueue;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.stats.Statistics;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one pool share.
 *
 * <ul>
 *   <li>Each physical connection holds one place under the cap, from before its open begins until
 *       its close has ended or outlived its time limit. The place belongs to a slot or to a task.
 *   <li>{@code slots}, {@code tasks}, {@code overdueTasks} and each key's waiters are the record.
 *       Every count and index follows from them, and {@link Repair} can rebuild it.
 *   <li>Whoever changes a key's connections, tasks or waiters calls {@link #changed}. The {@link
 *       Dispatcher} looks at those keys, and at no others, before the lock is released.
 * </ul>
 */
final class PoolState<K, C> {
  final String name;
  final Connector<K, C> connector;
  final PoolListener listener;
  final PoolRuntime runtime;
  final PoolLock lock;
  final PoolCallbacks<K, C> callbacks;
  final Statistics statistics = new Statistics();
  final MetricsListeners metrics = new MetricsListeners();
  final ServerLimit serverLimit = new ServerLimit(this);
  final Reachability reachability;

  // These fields are written under the lock, and read without it.
  volatile Limits limits;
  volatile boolean suspended;
  volatile boolean closed;

  /** Whether all borrows and returns take the lock: the pool is halted, or a key lacks room. */
  volatile boolean fastPathClosed;

  /** Whether nothing has changed since the housekeeper found that it had nothing to do. */
  volatile boolean atRest;

  /** The pool's part of a cap that it has in common with other JVMs. */
  volatile ShareControl.Share share = ShareControl.Share.UNLIMITED;

  /** Asks for a larger share. It is null once it has run, until the demand is next read. */
  @GuardedBy(HELD)
  @Nullable Runnable onShortage;

  @GuardedBy(HELD)
  final NodeList<Slot<C>> slots = new NodeList<>();

  @GuardedBy(HELD)
  final NodeList<IoTask<C>> tasks = new NodeList<>();

  /** The tasks that have given their places back and are still running. */
  @GuardedBy(HELD)
  final NodeList<IoTask<C>> overdueTasks = new NodeList<>();

  @GuardedBy(HELD)
  final NodeList<SubPool<?, C>> changedSubPools = new NodeList<>();

  @GuardedBy(HELD)
  final Counters counters = new Counters();

  @GuardedBy(HELD)
  int placesHeldByTasks;

  @GuardedBy(HELD)
  int waiters;

  /** How many waiters the {@link WaiterLimit} does not count. */
  @GuardedBy(HELD)
  int exemptWaiters;

  @GuardedBy(HELD)
  long usualConnectTime;

  /** When a connection that had been lent before was last seen in use. */
  @GuardedBy(HELD)
  long busyAt;

  /** When the server last refused a connect for its own limit, and how many the pool then had. */
  @GuardedBy(HELD)
  long serverFullAt;

  @GuardedBy(HELD)
  int connectionsAtServerFull = -1;

  /** Whether no connect has succeeded since that refusal. */
  @GuardedBy(HELD)
  boolean serverStillFull;

  private final Ticker ticker;
  private final SerialQueue events = new SerialQueue();

  PoolState(
      PoolSettings settings,
      Connector<K, C> connector,
      PoolListener listener,
      PoolRuntime runtime,
      PoolLock lock,
      PoolCallbacks<K, C> callbacks) {
    this.connector = connector;
    this.listener = listener;
    this.runtime = runtime;
    this.lock = lock;
    this.callbacks = callbacks;
    name = settings.poolName();
    limits = new Limits(settings);
    ticker = runtime.ticker();
    reachability = new Reachability(ticker.nanos());
    busyAt = ticker.nanos() - Limits.LONG_AGO;
  }

  long now() {
    return ticker.nanos();
  }

  /** The number of places under the cap that are taken. */
  @GuardedBy(HELD)
  int total() {
    return slots.size() + placesHeldByTasks;
  }

  @GuardedBy(HELD)
  boolean hasFreePlace() {
    return (total() < limits.maxTotal || limits.grows()) && total() < share.places();
  }

  /** The most connections that the pool could come to have, by its own cap and its share. */
  int attainable() {
    return Math.min(limits.maxTotal, share.attainable());
  }

  @GuardedBy(HELD)
  boolean isOverShare() {
    return slots.size() > share.places();
  }

  @GuardedBy(HELD)
  int active() {
    int active = 0;
    for (Slot<C> slot : slots) {
      active += SlotWord.isBorrowed(slot.word()) ? 1 : 0;
    }
    return active;
  }

  @GuardedBy(HELD)
  void endRest() {
    if (atRest) {
      atRest = false;
      runtime.endRest();
    }
  }

  @GuardedBy(HELD)
  void changed(SubPool<?, C> subPool) {
    endRest();
    if (!changedSubPools.contains(subPool)) {
      changedSubPools.add(subPool);
    }
  }

  /** Tells the listener, in order and on a worker, since the listener may log or block. */
  @GuardedBy(HELD)
  void tell(Consumer<PoolListener> news) {
    // The action is noted first, so that no Error can leave the queue without a thread to drain it.
    AtomicBoolean mustDrain = new AtomicBoolean();
    lock.afterUnlock(
        () -> {
          if (mustDrain.get()) {
            runtime.execute(events::drain);
          }
        });
    mustDrain.set(events.add(() -> news.accept(listener)));
  }
}
