package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs a pool's opens, validations and closes on workers, and keeps their time limits. Guarded by
 * the pool's lock.
 *
 * <p>Each chore under way stands for one place under the cap, so the cap also bounds the workers. A
 * chore that outlives its limit gives its place back. Only so many may have done that and still be
 * running; further ones keep their place, and so cannot be followed by yet more.
 */
final class Chores<K, C> {
  static final int MOST_OVERDUE = 32;

  private static final long LEAST_PATIENCE = TimeUnit.MILLISECONDS.toNanos(250);

  private final KeyedPool<K, C> pool;
  private final Set<Chore> underWay = new LinkedHashSet<>();
  private int overdue;
  private long usualConnectTime;
  private long lastId;

  Chores(KeyedPool<K, C> pool) {
    this.pool = pool;
  }

  long usualConnectTime() {
    return usualConnectTime;
  }

  long retriesUnderWay() {
    return underWay.stream().filter(Chore::isRetry).count();
  }

  /** Notes a successful connect, and returns the connection's id. */
  long connected(long nanos) {
    usualConnectTime = lastId == 0 ? nanos : usualConnectTime + (nanos - usualConnectTime) / 4;
    return ++lastId;
  }

  void open(SubPool<?, C> key) {
    long now = pool.now();
    // Each attempt that already hangs doubles the wait for the next, up to eight times.
    int hanging = key.opening() - Capacity.promptOpens(key, now);
    Chore open = new OpenChore<>(key, now, patience() << Math.min(hanging, 3));
    pool.total++;
    key.supply.add(open);
    start(open);
  }

  boolean validateIfIdle(Slot<C> slot) {
    if (slot.isRetiring() || !slot.move(SlotWord.IDLE, SlotWord.VALIDATING, SlotWord.SUSPECT)) {
      return false;
    }
    Chore validation = new Validation(slot);
    slot.key.supply.add(validation);
    start(validation);
    return true;
  }

  /**
   * Closes a connection that is off the books.
   *
   * @param heir the key that gets its place
   */
  void close(Slot<C> slot, CloseReason reason, @Nullable SubPool<?, C> heir) {
    start(new Close(slot, reason, heir, false));
  }

  void abort(Slot<C> slot, CloseReason reason) {
    start(new Close(slot, reason, null, true));
  }

  void outdateAll(CloseReason reason) {
    underWay.forEach(chore -> chore.outdate(reason));
  }

  /** Gives up on the chores that have outlived their limits. */
  void expire(long now) {
    for (Chore chore : List.copyOf(underWay)) {
      if (overdue < MOST_OVERDUE
          && now - chore.startedAt >= chore.timeLimit
          && underWay.remove(chore)) {
        overdue++;
        chore.overdue();
      }
    }
  }

  private long patience() {
    return Math.max(LEAST_PATIENCE, 3 * usualConnectTime);
  }

  private void start(Chore chore) {
    underWay.add(chore);
    pool.lock.afterUnlock(() -> pool.runtime.execute(() -> perform(chore)));
  }

  private void perform(Chore chore) {
    Throwable failure = null;
    try {
      chore.work();
    } catch (Throwable e) {
      failure = e;
    }
    settle(chore, failure);
  }

  private void settle(Chore chore, @Nullable Throwable failure) {
    boolean inTime =
        pool.lock.get(
            () -> {
              boolean unsettled = underWay.remove(chore);
              if (unsettled) {
                chore.finished(failure);
              }
              return unsettled;
            });
    if (!inTime) {
      try {
        chore.endedLate();
      } finally {
        pool.lock.run(() -> overdue--);
      }
    }
  }

  private final class Validation extends Chore {
    private final Slot<C> slot;

    Validation(Slot<C> slot) {
      super(pool.now(), pool.limits.validationTimeout, patience());
      this.slot = slot;
    }

    @Override
    void work() throws Exception {
      pool.connector.validate(slot.connection());
    }

    @Override
    void finished(@Nullable Throwable failure) {
      if (failure != null) {
        overdue();
        return;
      }
      SubPool<?, C> key = slot.key;
      key.supply.remove(this);
      slot.validatedAt = pool.now();
      if (pool.limits.testOnBorrow && key.waiters.isEmpty()) {
        slot.raise(SlotWord.SUSPECT);
      }
      slot.move(SlotWord.VALIDATING, SlotWord.IDLE, 0);
      if (slot.isRetiring()) {
        pool.closeIfIdle(slot, slot.doomedFor);
      }
      pool.dispatcher.dispatch(key);
      pool.keys.retireIfNeverLive(key);
    }

    @Override
    void overdue() {
      SubPool<?, C> key = slot.key;
      key.supply.remove(this);
      if (pool.abortIfValidating(slot, CloseReason.INVALID)) {
        key.markSuspect();
      }
      pool.dispatcher.dispatch(key);
      pool.keys.retireIfNeverLive(key);
    }
  }

  private final class Close extends Chore {
    private final Slot<C> slot;
    private final CloseReason reason;
    private final @Nullable SubPool<?, C> heir;
    private final boolean abort;

    Close(Slot<C> slot, CloseReason reason, @Nullable SubPool<?, C> heir, boolean abort) {
      super(pool.now(), pool.limits.validationTimeout, patience());
      this.slot = slot;
      this.reason = reason;
      this.heir = heir;
      this.abort = abort;
      slot.key.closing++;
      if (heir != null) {
        heir.supply.add(this);
      }
    }

    @Override
    boolean addsConnection() {
      return true;
    }

    @Override
    void work() throws Exception {
      try {
        if (abort) {
          pool.connector.abort(slot.connection());
        } else {
          pool.connector.close(slot.connection());
        }
      } finally {
        pool.listener.closed(slot.key.label(), reason, startedAt - slot.openedAt);
      }
    }

    /** A close that fails leaves nothing more to try. */
    @Override
    void finished(@Nullable Throwable failure) {
      pool.total--;
      slot.key.closing--;
      if (heir != null) {
        heir.supply.remove(this);
        if (!heir.waiters.isEmpty() && pool.total < pool.limits.maxTotal) {
          open(heir);
        }
        pool.keys.retireIfNeverLive(heir);
      }
      pool.dispatcher.dispatch(slot.key);
      pool.keys.retireIfNeverLive(slot.key);
      pool.capacityFreed();
    }

    @Override
    void overdue() {
      finished(null);
    }
  }
}
