package io.cistern.internal.engine;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.settings.WhenExhausted;
import io.cistern.internal.stats.CloseReason;
import java.lang.System.Logger.Level;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One attempt to connect, and what its outcome means for the key: backoff, outage and recovery. */
final class OpenChore<K, C> extends Chore {
  private static final long FIRST_BACKOFF = TimeUnit.MILLISECONDS.toNanos(25);
  private static final long LONGEST_BACKOFF = TimeUnit.SECONDS.toNanos(1);

  private final KeyedPool<K, C> pool;
  private final SubPool<K, C> key;
  private final boolean retry;
  private @Nullable CloseReason outdatedBy;

  // Written by the worker before it takes the lock.
  private @Nullable C connection;
  private @Nullable Throwable maskedFailure;
  private boolean refused;

  OpenChore(SubPool<K, C> key, long now, long patience) {
    super(now, key.pool.limits.connectTimeout, patience);
    this.key = key;
    pool = key.pool;
    retry = key.failures > 0;
  }

  @Override
  boolean addsConnection() {
    return true;
  }

  @Override
  boolean isRetry() {
    return retry;
  }

  @Override
  void outdate(CloseReason reason) {
    outdatedBy = reason;
  }

  @Override
  void work() throws Exception {
    try {
      connection = pool.connector.open(key.key);
      if (pool.limits.testOnCreate) {
        pool.connector.validate(connection);
      }
      announceKey();
    } catch (Throwable failure) {
      discard();
      refused = pool.connector.isRefusal(failure);
      maskedFailure = pool.connector.mask(failure);
      throw failure;
    } finally {
      pool.listener.connectEnded(key.label(), pool.now() - startedAt, connection != null);
    }
  }

  /** Before the first borrower is served, so that it finds the key's MBean. */
  private void announceKey() {
    if (!key.live && pool.lock.get(this::makeKeyLive)) {
      pool.keys.announce(key);
    }
  }

  private boolean makeKeyLive() {
    if (key.live || key.retired || !key.supply.contains(this)) {
      return false;
    }
    pool.keys.makeLive(key);
    return true;
  }

  @Override
  void finished(@Nullable Throwable failure) {
    if (connection != null) {
      opened(connection);
    } else {
      failed(maskedFailure != null ? maskedFailure : requireNonNull(failure), refused);
    }
  }

  @Override
  void overdue() {
    failed(
        new TimeoutException(
            "no answer within "
                + TimeUnit.NANOSECONDS.toMillis(timeLimit)
                + " ms (connectTimeoutMillis)"),
        false);
  }

  @Override
  void endedLate() {
    if (connection != null) {
      pool.statistics.closed.merge(CloseReason.LATE, 1L, Long::sum);
      pool.lock.run(
          () -> {
            pool.tally.created++;
            pool.tally.destroyed++;
          });
      discard();
    }
  }

  private void discard() {
    C unwanted = connection;
    connection = null;
    if (unwanted != null) {
      try {
        pool.connector.close(unwanted);
      } catch (Exception | Error e) {
        LOG.log(Level.DEBUG, "Closing an unwanted connection failed", pool.connector.mask(e));
      }
    }
  }

  private void opened(C opened) {
    long now = pool.now();
    Limits limits = pool.limits;
    long flags = SlotWord.SAMPLE;
    flags |= limits.testOnBorrow || limits.testOnReturn || limits.traceBorrows ? SlotWord.FUSSY : 0;
    flags |= limits.testOnBorrow && key.waiters.isEmpty() ? SlotWord.SUSPECT : 0;
    CloseReason unwanted =
        pool.closed ? CloseReason.SHUTDOWN : key.live ? outdatedBy : CloseReason.CLEARED;
    flags |= unwanted != null ? SlotWord.DOOMED : 0;
    Slot<C> slot = new Slot<>(key, opened, pool.chores.connected(now - startedAt), now, flags);
    pool.statistics.connects.record(now - startedAt, 1);
    pool.tally.created++;
    key.tally.created++;
    key.supply.remove(this);
    key.stillToOpenInitially = Math.max(0, key.stillToOpenInitially - 1);
    key.connectedAt = now;
    key.hasConnected = key.live;
    key.failures = 0;
    if (pool.keys.setInOutage(key, false)) {
      pool.tell(listener -> listener.recovery(key.label()));
    }
    pool.slots.add(slot);
    key.add(slot);
    if (unwanted != null) {
      pool.closeIfIdle(slot, unwanted);
    } else if (pool.total > limits.maxTotal || key.slots.length > limits.maxTotalPerKey) {
      pool.evictor.shrinkToCaps();
    }
    pool.dispatcher.dispatch(key);
    pool.dispatcher.fill(key);
  }

  private void failed(Throwable failure, boolean refusal) {
    long now = pool.now();
    pool.total--;
    key.supply.remove(this);
    key.tally.failed(failure);
    if (key.live) {
      pool.tally.failed(failure);
    }
    // One attempt that fails after a later one has succeeded is no outage.
    if (startedAt - key.connectedAt >= 0) {
      long backoff = Math.min(LONGEST_BACKOFF, FIRST_BACKOFF << Math.min(key.failures++, 10));
      key.retryAt = now + ThreadLocalRandom.current().nextLong(backoff / 2, backoff);
      if (key.live && !pool.closed && pool.keys.setInOutage(key, true)) {
        pool.tell(listener -> listener.outage(key.label(), failure));
      }
      // A key that has worked may be between two passwords, so its waiters sit a refusal out.
      boolean hopeless = refusal && !key.hasConnected;
      if (hopeless || (pool.limits.whenExhausted == WhenExhausted.FAIL && key.slots.length == 0)) {
        pool.waitingRoom.turnAway(key, BorrowException.Kind.REFUSED);
      }
    }
    pool.dispatcher.dispatch(key);
    pool.keys.retireIfNeverLive(key);
    pool.capacityFreed();
  }
}
