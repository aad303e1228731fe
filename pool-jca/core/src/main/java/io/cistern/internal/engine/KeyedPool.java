package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.MetricsListener;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.RunningPool;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Statistics;
import io.cistern.internal.text.Texts;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A pool of connections of any number of keys, under one cap. This class joins the engine's parts,
 * and takes the lock for them. {@link PoolState} has the invariants that the parts share.
 *
 * <p>Borrowing an idle connection and returning it take no lock. All else happens under the one
 * {@link PoolLock}, which is never held during I/O.
 */
public final class KeyedPool<K, C> implements RunningPool {
  final PoolState<K, C> state;
  final SubPools<K, C> subPools;
  final BlockingBorrow<K, C> blockingBorrow;

  private final PoolLock lock = newLock();
  private final IoTasks<C> tasks;
  private final Connections<C> connections;
  private final Evictor<C> evictor;
  private final CapacityAllocator<C> allocator;
  private final Dispatcher<C> dispatcher;
  private final Housekeeper<K, C> housekeeper;
  private final Repair<C> repair;
  private final Shutdown<C> shutdown;
  private final PoolView view;
  private final Diagnostics<K, C> diagnostics;
  private final ShareControl share;

  private KeyedPool(
      PoolSettings settings,
      Connector<K, C> connector,
      PoolListener listener,
      PoolRuntime runtime) {
    state = new PoolState<>(settings, connector, listener, runtime, lock, new Callbacks());
    tasks = new IoTasks<>(state);
    connections = new Connections<>(state, tasks);
    subPools = new SubPools<>(state, connections);
    evictor = new Evictor<>(state, subPools, connections);
    OpenQueues<C> openQueues = new OpenQueues<>(state.now());
    WaitQueues<C> waitQueues = new WaitQueues<>(state, subPools, openQueues);
    Opener<K, C> opener = new Opener<>(state, tasks, connections, subPools, waitQueues, evictor);
    Rebalancer<C> rebalancer = new Rebalancer<>(state, subPools, connections);
    allocator = new CapacityAllocator<>(state, subPools, openQueues, opener, rebalancer);
    dispatcher = new Dispatcher<>(state, subPools, connections, waitQueues, rebalancer, allocator);
    blockingBorrow =
        new BlockingBorrow<>(state, subPools, connections, openQueues, waitQueues, dispatcher);
    HealthCheck<K, C> healthCheck = new HealthCheck<>(state, subPools, connections, allocator);
    diagnostics = new Diagnostics<>(state, healthCheck);
    housekeeper =
        new Housekeeper<>(
            state, subPools, tasks, connections, evictor, allocator, dispatcher, healthCheck);
    repair = new Repair<>(state, subPools, tasks, connections, openQueues, waitQueues);
    shutdown = new Shutdown<>(state, subPools, connections, waitQueues);
    view = new PoolView(state, subPools);
    share = new SharedLimit<>(state, subPools, connections, dispatcher, blockingBorrow);
  }

  /** Starts a pool. The pool opens nothing until a key is pinned or borrowed from. */
  public static <K, C> KeyedPool<K, C> start(
      PoolSettings settings,
      Connector<K, C> connector,
      PoolListener listener,
      PoolRuntime runtime) {
    KeyedPool<K, C> pool = new KeyedPool<>(settings, connector, listener, runtime);
    runtime.add(pool);
    return pool;
  }

  @Override
  public String name() {
    return state.name;
  }

  public Statistics statistics() {
    return state.statistics;
  }

  /**
   * Returns the deadline of a borrow that began at the given {@link System#nanoTime}. With {@code
   * maxWaitMillis=0} a borrow does not wait for a full pool, but still has the time of one connect.
   */
  public Deadline borrowDeadline(long startNanos) {
    return Deadline.after(startNanos, state.limits.maxWait);
  }

  public ShareControl share() {
    return share;
  }

  public PoolView view() {
    return view;
  }

  public Diagnostics<K, C> diagnostics() {
    return diagnostics;
  }

  /** Has the listener told of each lease that begins from now on. */
  @SuppressWarnings("GuardedBy")
  public void addMetricsListener(MetricsListener listener) {
    if (state.metrics.add(listener)) {
      lock.run(() -> state.slots.forEach(slot -> slot.raise(SlotWord.SAMPLE)));
    } else {
      listener.poolClosed();
    }
  }

  /** Whether the metrics listeners have been told of the close. */
  public boolean hasEndedMetrics() {
    return state.metrics.isClosed();
  }

  public void removeMetricsListener(MetricsListener listener) {
    state.metrics.remove(listener);
  }

  /**
   * Makes a key the pool's main key. The main key never retires, {@code initialSize} and {@code
   * minIdle} apply to it, and borrowing through the result saves the look-up.
   */
  public SubPool<K, C> pin(K key) {
    SubPool<K, C> pinned = addPinned(key);
    subPools.announce(pinned);
    return pinned;
  }

  /** Borrows within {@code maxWaitMillis}. */
  public Slot<C> borrow(K key) throws BorrowException {
    Slot<C> slot = tryBorrow(key);
    return slot != null ? slot : blockingBorrow.await(key, state.limits.maxWait);
  }

  /**
   * Waits for a connection within {@code maxWaitMillis}.
   *
   * @param resumes whether it is for a handle that is already open, which goes ahead of new
   *     borrowers and is not refused for {@code maxWaiters}
   * @param longestWait the caller's own limit, in nanoseconds
   */
  public Slot<C> await(K key, boolean resumes, long longestWait) throws BorrowException {
    return blockingBorrow.await(key, Math.min(longestWait, state.limits.maxWait), resumes);
  }

  /** How long a handle may be held before it is reported, in nanoseconds. */
  public long leakThreshold() {
    return state.limits.leakThreshold;
  }

  /** Reports a handle that has given its connection up, and has not been used or closed since. */
  public void reportLeakedHandle(Slot.Borrow borrow, long restedNanos) {
    state.statistics.leaks.increment();
    Thread thread = borrow.thread();
    String message =
        Texts.nameOf(state.name, borrow.label())
            + ": a handle that has no connection may have leaked. It is held by "
            + new Occupancy.Holder(
                false, thread == null ? null : Occupancy.nameOf(thread), restedNanos);
    Throwable where = borrow.where();
    state.listener.leak(
        borrow.label(), message, where != null ? where : Housekeeper.stackOf(thread));
  }

  /** Borrows within a time of the caller's choice. */
  public Slot<C> borrow(K key, Duration maxWait) throws BorrowException {
    return blockingBorrow.await(key, maxWait.toNanos());
  }

  /** The same for a caller who tries another key next, so a failure is not counted or reported. */
  public Slot<C> borrowBeforeFallback(K key, Duration maxWait) throws BorrowException {
    Waiter<C> waiter = new Waiter<>(state.now(), maxWait.toNanos());
    waiter.hasFallback = true;
    return blockingBorrow.await(key, waiter);
  }

  /**
   * Borrows without holding a thread, in turn with the blocking borrows. The future fails with a
   * {@link BorrowException}, and cancelling it ends the wait.
   *
   * @param timer keeps the deadline, and completes the future of a borrow that has had to wait
   */
  public CompletableFuture<Slot<C>> borrowAsync(
      K key, Duration maxWait, ScheduledExecutorService timer) {
    return new AsyncBorrow<>(state, blockingBorrow, maxWait.toNanos(), timer).start(key);
  }

  /** Borrows an idle connection if that takes no waiting, and otherwise returns null. */
  public @Nullable Slot<C> tryBorrow(K key) {
    SubPool<K, C> subPool = subPools.find(key);
    return subPool == null ? null : subPool.tryBorrow();
  }

  /** Whether the key has connected, and has not retired since. */
  public boolean isLive(K key) {
    SubPool<K, C> subPool = subPools.find(key);
    return subPool != null && subPool.live;
  }

  /** Finds the sub-pool of the live key that has a label. */
  public @Nullable SubPool<K, C> labelled(String label) {
    return subPools.labelled(label);
  }

  /** Closes the idle connections now, and the others when they come back. */
  @SuppressWarnings("GuardedBy")
  public Cleared clear(CloseReason reason) {
    return lock.get(() -> clearAll(reason));
  }

  /** Runs one eviction now, and returns how many connections it closes. */
  @SuppressWarnings("GuardedBy")
  public int evict() {
    return lock.get(() -> evictor.evict(subPools.withConnections()));
  }

  /** Closes one connection now, borrowed or not, and tells whether there was one with that id. */
  @SuppressWarnings("GuardedBy")
  public boolean closeConnection(long id) {
    return lock.get(() -> closeById(id));
  }

  /** Lists the connections that the pool has now. */
  @SuppressWarnings("GuardedBy")
  public List<Slot<C>> slots() {
    return lock.get(() -> state.slots.copy());
  }

  /** Closes some of the connections now, borrowed or not. */
  @SuppressWarnings("GuardedBy")
  public void closeNow(List<Slot<C>> slots, CloseReason reason) {
    lock.run(() -> slots.forEach(slot -> connections.closeNow(slot, reason)));
  }

  /** Ends each key's pause between failed connects, because their cause has gone. */
  @SuppressWarnings("GuardedBy")
  public void retryNow() {
    lock.run(() -> subPools.all().forEach(this::retryKey));
  }

  /** Closes one connection only if it is still in that lease, and tells whether it was. */
  @SuppressWarnings("GuardedBy")
  public boolean closeConnection(long id, long lease) {
    return lock.get(() -> closeByLease(id, lease));
  }

  /** Stops or resumes lending, and tells whether that changed anything. */
  @SuppressWarnings("GuardedBy")
  public boolean setSuspended(boolean suspend) {
    return lock.get(() -> suspendOrResume(suspend));
  }

  /** Applies changed settings. Borrowers that already wait keep their deadlines. */
  public void reconfigure(PoolSettings settings) {
    Limits changed = new Limits(settings);
    state.connector.reconfigure(settings);
    setLimits(changed);
  }

  /**
   * Refuses all borrows, waits a bounded time for the borrowed connections, and closes them all.
   */
  @Override
  public void close() {
    beginClose();
    shutdown.awaitConnections();
    state.runtime.remove(this);
    retireAllKeys();
    state.metrics.poolClosed();
    state.listener.poolClosed();
    state.connector.poolClosed();
  }

  @Override
  @SuppressWarnings("GuardedBy")
  public void beginClose() {
    lock.run(shutdown::begin);
  }

  @Override
  @SuppressWarnings("GuardedBy")
  public void tick() {
    if (!restsFor(0)) {
      lock.run(housekeeper::tick);
    }
  }

  @Override
  public boolean restsFor(long nanos) {
    return housekeeper.restsFor(nanos);
  }

  @SuppressWarnings("GuardedBy")
  private PoolLock newLock() {
    return new PoolLock(this::repair, this::endSection);
  }

  @SuppressWarnings("GuardedBy")
  private SubPool<K, C> addPinned(K key) {
    return lock.get(() -> pinAndFill(key));
  }

  @SuppressWarnings("GuardedBy")
  private void setLimits(Limits changed) {
    lock.run(() -> applyLimits(changed));
  }

  @SuppressWarnings("GuardedBy")
  private void retireAllKeys() {
    lock.run(subPools::retireAll);
  }

  @GuardedBy(HELD)
  private void repair() {
    repair.run();
    if (state.closed) {
      shutdown.begin();
    }
    dispatcher.dispatch(state.now());
  }

  @GuardedBy(HELD)
  private void endSection() {
    dispatcher.dispatchChanged();
    shutdown.checkEmpty();
  }

  @GuardedBy(HELD)
  private SubPool<K, C> pinAndFill(K key) {
    SubPool<K, C> pinned = subPools.pin(key);
    allocator.fill(pinned, state.now());
    return pinned;
  }

  @GuardedBy(HELD)
  private Cleared clearAll(CloseReason reason) {
    tasks.outdate(null, reason);
    subPools.forgetRefusals();
    return connections.retireAll(state.slots.copy(), reason);
  }

  @GuardedBy(HELD)
  private Cleared clearKey(SubPool<?, C> subPool, CloseReason reason) {
    tasks.outdate(subPool, reason);
    return connections.retireAll(Arrays.asList(subPool.slots), reason);
  }

  @GuardedBy(HELD)
  private void retryKey(SubPool<?, C> subPool) {
    subPool.backoff.cutShort(state.now());
    suspectKey(subPool);
  }

  @GuardedBy(HELD)
  private void suspectKey(SubPool<?, C> subPool) {
    subPool.markSuspect();
    state.changed(subPool);
  }

  @GuardedBy(HELD)
  private boolean closeById(long id) {
    for (Slot<C> slot : state.slots) {
      if (slot.id == id) {
        connections.closeNow(slot, CloseReason.REVOKED);
        return true;
      }
    }
    return false;
  }

  @GuardedBy(HELD)
  private boolean closeByLease(long id, long lease) {
    for (Slot<C> slot : state.slots) {
      if (slot.id == id) {
        return connections.closeInLease(slot, lease, CloseReason.REVOKED);
      }
    }
    return false;
  }

  @GuardedBy(HELD)
  private boolean suspendOrResume(boolean suspend) {
    boolean changed = state.suspended != suspend;
    state.suspended = suspend;
    if (suspend) {
      for (Slot<C> slot : state.slots) {
        connections.recall(slot);
      }
    }
    dispatcher.dispatchAll();
    return changed;
  }

  @GuardedBy(HELD)
  private void applyLimits(Limits changed) {
    state.limits = changed;
    evictor.shrinkToCaps();
    dispatcher.dispatchAll();
  }

  @SuppressWarnings("GuardedBy")
  private final class Callbacks implements PoolCallbacks<K, C> {
    @Override
    public Slot<C> await(K key) throws BorrowException {
      return blockingBorrow.await(key, state.limits.maxWait);
    }

    @Override
    public void returned(SubPool<?, C> subPool) {
      lock.run(() -> dispatcher.returned(subPool));
    }

    @Override
    public void inspectReturned(Slot<C> slot) {
      lock.run(() -> connections.inspectReturned(slot));
    }

    @Override
    public boolean revoke(Slot<C> slot, long lease, CloseReason reason) {
      return lock.get(() -> connections.revoke(slot, lease, reason));
    }

    @Override
    public void retire(Slot<C> slot, CloseReason reason) {
      lock.run(() -> connections.retire(slot, reason));
    }

    @Override
    public void reportBroken(Slot<C> slot) {
      lock.run(() -> connections.broken(slot));
    }

    @Override
    public void recall(Slot<C> slot) {
      lock.run(() -> connections.recall(slot));
    }

    @Override
    public Cleared clear(SubPool<?, C> subPool, CloseReason reason) {
      return lock.get(() -> clearKey(subPool, reason));
    }

    @Override
    public int evict(SubPool<?, C> subPool) {
      return lock.get(() -> evictor.evict(List.of(subPool)));
    }

    @Override
    public void suspect(SubPool<?, C> subPool) {
      lock.run(() -> suspectKey(subPool));
    }
  }
}
