package io.cistern.internal.engine;

import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.RunningPool;
import io.cistern.internal.runtime.SerialQueue;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.stats.Statistics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool of connections of any number of keys, under one cap.
 *
 * <ul>
 *   <li>Borrowing an idle connection and returning it take no lock. All else happens under {@code
 *       lock}, which is never held during I/O or foreign code.
 *   <li>{@code total} counts every physical connection, from before its open begins until its close
 *       has ended or outlived its time limit.
 *   <li>A slot leaves {@code slots} exactly once, by the thread that made it GONE, and that starts
 *       its one close.
 *   <li>Whatever frees a connection or a place under the cap then calls the {@link Dispatcher}.
 * </ul>
 */
public final class KeyedPool<K, C> implements RunningPool {
  final Connector<K, C> connector;
  final PoolListener listener;
  final PoolRuntime runtime;
  final PoolLock lock = new PoolLock();
  final Statistics statistics = new Statistics();
  final Keys<K, C> keys = new Keys<>(this);
  final Chores<K, C> chores = new Chores<>(this);
  final Dispatcher<K, C> dispatcher = new Dispatcher<>(this);
  final WaitingRoom<K, C> waitingRoom = new WaitingRoom<>(this);
  final Evictor<K, C> evictor = new Evictor<>(this);

  private final String name;
  private final Ticker ticker;
  private final SerialQueue events = new SerialQueue();
  private final PoolView view = new PoolView(this);
  private final Housekeeper<K, C> housekeeper;
  private final Shutdown<K, C> shutdown = new Shutdown<>(this);

  volatile Limits limits;

  /**
   * Whether every borrow and return must see the dispatcher: suspended, closed or short of room.
   */
  volatile boolean gated;

  // Guarded by the lock.
  final List<Slot<C>> slots = new ArrayList<>();
  final Counters tally = new Counters();
  int total;
  volatile boolean suspended;
  boolean closed;

  private KeyedPool(
      PoolSettings settings,
      Connector<K, C> connector,
      PoolListener listener,
      PoolRuntime runtime) {
    this.connector = connector;
    this.listener = listener;
    this.runtime = runtime;
    name = settings.poolName();
    ticker = runtime.ticker();

    limits = new Limits(settings);
    housekeeper = new Housekeeper<>(this, ticker.nanos());
  }

  /** Starts a pool. It opens nothing until a key is pinned or borrowed from. */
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
    return name;
  }

  public Statistics statistics() {
    return statistics;
  }

  /**
   * Returns the deadline of a borrow that began at the given {@link System#nanoTime}. With {@code
   * maxWaitMillis=0} a borrow does not wait for a full pool, but still has the time of one connect.
   */
  public Deadline borrowDeadline(long startNanos) {
    return Deadline.after(startNanos, limits.maxWait);
  }

  public PoolView view() {
    return view;
  }

  /**
   * Makes a key the pool's main one. It never retires, {@code initialSize} and {@code minIdle} are
   * about it, and borrowing through the result saves looking it up.
   */
  public SubPool<K, C> pin(K key) {
    SubPool<K, C> pinned = lock.get(() -> keys.pin(key));
    keys.announce(pinned);
    return pinned;
  }

  /** Borrows within {@code maxWaitMillis}. */
  public Slot<C> borrow(K key) throws BorrowException {
    Slot<C> slot = tryBorrow(key);
    return slot != null ? slot : waitingRoom.await(key, limits.maxWait);
  }

  /** Borrows within a time of the caller's. */
  public Slot<C> borrow(K key, Duration maxWait) throws BorrowException {
    return waitingRoom.await(key, maxWait.toNanos());
  }

  /** Borrows an idle connection if that takes no waiting, and otherwise returns null. */
  public @Nullable Slot<C> tryBorrow(K key) {
    SubPool<K, C> subPool = keys.find(key);
    return subPool == null ? null : subPool.tryBorrow();
  }

  /** Whether the key has connected, and has not retired since. */
  public boolean isLive(K key) {
    SubPool<K, C> subPool = keys.find(key);
    return subPool != null && subPool.live;
  }

  /** Finds the live key that has a label. */
  public @Nullable SubPool<K, C> labelled(String label) {
    return keys.labelled(label);
  }

  /** Closes the idle connections now, and the others when they come back. */
  public Cleared clear(CloseReason reason) {
    return lock.get(
        () -> {
          chores.outdateAll(reason);
          return doomAll(List.copyOf(slots), reason);
        });
  }

  /** Runs one eviction now, and returns how many connections it closes. */
  public int evict() {
    return lock.get(() -> evictor.evict(keys.withConnections()));
  }

  /** Closes one connection now, borrowed or not, and tells whether there was one with that id. */
  public boolean closeConnection(long id) {
    return lock.get(
        () -> {
          Optional<Slot<C>> found = slots.stream().filter(slot -> slot.id == id).findAny();
          found.ifPresent(slot -> closeNow(slot, CloseReason.REVOKED));
          return found.isPresent();
        });
  }

  /** Stops or resumes lending, and tells whether that changed anything. */
  public boolean setSuspended(boolean suspend) {
    return lock.get(
        () -> {
          boolean changed = suspended != suspend;
          suspended = suspend;
          if (suspend) {
            slots.forEach(this::recall);
          }
          dispatcher.dispatchAll();
          return changed;
        });
  }

  /** Applies changed settings. Borrowers that already wait keep their deadlines. */
  public void reconfigure(PoolSettings settings) {
    Limits changed = new Limits(settings);
    connector.reconfigure(settings);
    lock.run(
        () -> {
          limits = changed;
          evictor.shrinkToCaps();
          dispatcher.dispatchAll();
        });
  }

  /**
   * Refuses all borrows, waits a bounded time for the borrowed connections, and closes everything.
   */
  @Override
  public void close() {
    shutdown.begin();
    shutdown.finish();
  }

  @Override
  public void beginClose() {
    shutdown.begin();
  }

  @Override
  public void tick() {
    lock.run(housekeeper::tick);
  }

  long now() {
    return ticker.nanos();
  }

  void dispatchReturn(SubPool<K, C> key) {
    lock.run(() -> dispatcher.dispatchReturn(key));
  }

  // The caller holds the lock for all that follows.

  /** Tells the listener, in order and on a worker, since it may log or call JMX listeners. */
  void tell(Consumer<PoolListener> news) {
    if (events.add(() -> news.accept(listener))) {
      lock.afterUnlock(() -> runtime.execute(events::drain));
    }
  }

  /** Called when the last connection may have closed. */
  void capacityFreed() {
    shutdown.checkEmpty();
  }

  Cleared clear(SubPool<?, C> key, CloseReason reason) {
    key.supply.forEach(chore -> chore.outdate(reason));
    return doomAll(Arrays.asList(key.slots), reason);
  }

  Cleared doomAll(List<Slot<C>> doomed, CloseReason reason) {
    int idle = 0;
    for (Slot<C> slot : doomed) {
      idle += doom(slot, reason) ? 1 : 0;
    }

    return new Cleared(idle, doomed.size() - idle);
  }

  /** Sees to it that a connection is never lent again, and tells whether nobody had borrowed it. */
  boolean doom(Slot<C> slot, CloseReason reason) {
    if (!slot.isRetiring()) {
      slot.doomedFor = reason;
      slot.raise(SlotWord.DOOMED);
    }
    if (closeIfIdle(slot, slot.doomedFor)) {
      return true;
    }
    recall(slot);
    return SlotWord.state(slot.word()) == SlotWord.VALIDATING;
  }

  boolean closeIfIdle(Slot<C> slot, CloseReason reason) {
    if (!slot.move(SlotWord.IDLE, SlotWord.GONE, 0)) {
      return false;
    }
    remove(slot, reason);
    chores.close(slot, reason, null);
    return true;
  }

  /** Closes a connection whatever its state. */
  void closeNow(Slot<C> slot, CloseReason reason) {
    doom(slot, reason);
    while (slots.contains(slot)) {
      if (!closeIfIdle(slot, reason) && !abortIfValidating(slot, reason)) {
        revoke(slot, slot.lease(), reason);
      }
    }
  }

  boolean abortIfValidating(Slot<C> slot, CloseReason reason) {
    if (!slot.move(SlotWord.VALIDATING, SlotWord.GONE, 0)) {
      return false;
    }
    remove(slot, reason);
    chores.abort(slot, reason);
    return true;
  }

  boolean revoke(Slot<C> slot, long lease, CloseReason reason) {
    recallIf(slot, lease);
    if (!slot.moveLease(lease, SlotWord.LENT, SlotWord.GONE)
        && !slot.moveLease(lease, SlotWord.RESETTING, SlotWord.GONE)) {
      return false;
    }
    tally.borrowed++;
    slot.key.tally.borrowed++;
    CloseReason firstReason =
        slot.isRetiring() && slot.doomedFor == CloseReason.BROKEN ? CloseReason.BROKEN : reason;
    remove(slot, firstReason);
    chores.abort(slot, firstReason);
    return true;
  }

  /** The first report counts, even of a connection that was to be closed anyway. */
  void broken(Slot<C> slot) {
    if (!slot.reportedBroken && SlotWord.state(slot.word()) != SlotWord.GONE) {
      slot.reportedBroken = true;
      slot.key.markSuspect();
      doom(slot, CloseReason.BROKEN);
      dispatcher.dispatch(slot.key);
    }
  }

  /** Asks the owner of a shared lease to give it back. */
  void recall(Slot<C> slot) {
    recallIf(slot, slot.lease());
  }

  private void recallIf(Slot<C> slot, long lease) {
    Slot.Note note = slot.currentNote();
    Runnable onRecall = note == null || note.lease() != lease ? null : note.onRecall();
    if (onRecall != null && slot.recalledLease != lease) {
      slot.recalledLease = lease;
      lock.afterUnlock(() -> runtime.execute(onRecall));
    }
  }

  /** Deals with a returned connection that must be closed or validated. */
  void inspectReturned(Slot<C> slot) {
    if (slot.isRetiring()) {
      closeIfIdle(slot, slot.doomedFor);
    } else {
      chores.validateIfIdle(slot);
    }
    dispatcher.dispatch(slot.key);
  }

  /** Strikes a GONE slot off the books. Its place under the cap is taken until it is closed. */
  void remove(Slot<C> slot, CloseReason reason) {
    slots.remove(slot);
    slot.key.remove(slot);
    for (Counters counts : List.of(tally, slot.key.tally)) {
      counts.borrowed += slot.borrows();
      counts.destroyed++;
      counts.sawActive(slot.key.tally.peakActive);
    }
    statistics.closed.merge(reason, 1L, Long::sum);
  }
}
