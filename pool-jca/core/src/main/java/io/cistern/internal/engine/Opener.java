package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.Failures;
import io.cistern.internal.settings.WhenExhausted;
import io.cistern.internal.stats.CloseReason;
import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Opens connections, and draws the consequences for the key: backoff, outage and recovery. */
final class Opener<K, C> {
  /** A key in a pool that does not block gets this many attempts to find room on a full server. */
  private static final int ATTEMPTS_ON_FULL_SERVER = 4;

  private final PoolState<K, C> state;
  private final IoTasks<C> tasks;
  private final Connections<C> connections;
  private final SubPools<K, C> subPools;
  private final WaitQueues<C> waitQueues;
  private final Evictor<C> evictor;

  @GuardedBy(HELD)
  private long lastId;

  Opener(
      PoolState<K, C> state,
      IoTasks<C> tasks,
      Connections<C> connections,
      SubPools<K, C> subPools,
      WaitQueues<C> waitQueues,
      Evictor<C> evictor) {
    this.state = state;
    this.tasks = tasks;
    this.connections = connections;
    this.subPools = subPools;
    this.waitQueues = waitQueues;
    this.evictor = evictor;
  }

  /**
   * Starts an open in a free place.
   *
   * @param roomMade whether another key's connection has just been closed for this open
   */
  @GuardedBy(HELD)
  @SuppressWarnings("unchecked") // Every sub-pool of this pool has a key of type K.
  void open(SubPool<?, C> subPool, @Nullable ConnectBudget budget, boolean roomMade) {
    long now = state.now();
    // Each attempt that already hangs doubles the wait for the next, up to eight times.
    int hanging = subPool.pendingOpens() - subPool.promptOpens(now);
    long stallTimeout = tasks.stallTimeout() << Math.min(hanging, 3);
    tasks.start(new OpenTask((SubPool<K, C>) subPool, budget, roomMade, now, stallTimeout));
  }

  /** Tells whether there is a place for a late connection, and makes one if the key has waiters. */
  @GuardedBy(HELD)
  private boolean findPlaceForLate(SubPool<K, C> subPool) {
    Limits limits = state.limits;
    boolean keyHasRoom = subPool.size() + subPool.closing < limits.maxTotalPerKey || limits.grows();
    if (state.hasFreePlace() && keyHasRoom) {
      return true;
    }
    // The key's later attempt is likely to be as slow, so the late connection takes its place.
    for (int i = subPool.pendingTasks.size() - 1; i >= 0 && !subPool.waiters.isEmpty(); i--) {
      if (subPool.pendingTasks.get(i).isOpen()) {
        tasks.takePlaceBack(subPool.pendingTasks.get(i));
        return true;
      }
    }
    return false;
  }

  private final class OpenTask extends IoTask<C> {
    private final SubPool<K, C> subPool;
    private final boolean roomMade;

    // Only the worker uses these fields. The connection is null again once a slot has it.
    private @Nullable C connection;
    private @Nullable Throwable maskedFailure;
    private Backoff.Cause cause = Backoff.Cause.OTHER;
    private volatile boolean unknownKey;

    OpenTask(
        SubPool<K, C> subPool,
        @Nullable ConnectBudget budget,
        boolean roomMade,
        long now,
        long stallTimeout) {
      super(subPool, budget, now, state.limits.connectTimeout, stallTimeout);
      this.subPool = subPool;
      this.roomMade = roomMade;
    }

    @Override
    void work() throws Exception {
      boolean withdrawn = false;
      try {
        connection = state.connector.open(subPool.key);
        if (state.limits.testOnCreate) {
          state.connector.validate(connection);
        }
        // The first borrower must find the key's MBean, so the key is announced before the lend.
        if (!subPool.live && tryMakeLive()) {
          subPools.announce(subPool);
        }
      } catch (ShareControl.NoShareException e) {
        withdrawn = true;
      } catch (Throwable failure) {
        discard();
        if (state.connector.isServerFull(failure)) {
          cause = Backoff.Cause.SERVER_FULL;
        } else if (state.connector.isRefusal(failure)) {
          cause = Backoff.Cause.REFUSED;
        }
        unknownKey = state.connector.isUnknownKey(failure);
        maskedFailure = state.connector.mask(failure);
        throw failure;
      } finally {
        long took = state.now() - startedAt;
        if (!withdrawn) {
          state.listener.connectEnded(subPool.label(), took, connection != null);
        }
        if (connection != null) {
          state.metrics.connected(took);
        }
      }
    }

    @SuppressWarnings("GuardedBy")
    private boolean tryMakeLive() {
      return state.lock.get(this::makeLive);
    }

    @GuardedBy(HELD)
    private boolean makeLive() {
      // A late login may have used a password that another key with this label has since replaced.
      boolean superseded =
          !state.tasks.contains(this) && subPools.labelled(subPool.label()) != null;
      if (subPool.live
          || subPool.retired
          || superseded
          || state.reachability.staysRetired(subPool)) {
        return false;
      }
      subPools.makeLive(subPool);
      return true;
    }

    @Override
    @GuardedBy(HELD)
    void finished(@Nullable Throwable failure) {
      long took = state.now() - startedAt;
      if (connection != null) {
        long usual = state.usualConnectTime;
        state.usualConnectTime = Math.max(1, usual == 0 ? took : usual + (took - usual) / 4);
        if (budget != null) {
          budget.succeeded(seenStalled);
        }
        opened(connection);
      } else if (failure != null) {
        failed(maskedFailure != null ? maskedFailure : failure, cause, took);
      }
    }

    @Override
    @GuardedBy(HELD)
    void overdue() {
      long millis = TimeUnit.NANOSECONDS.toMillis(timeLimit);
      String message = "no answer within " + millis + " ms (connectTimeoutMillis)";
      failed(new TimeoutException(message), Backoff.Cause.OTHER, 0);
    }

    @Override
    @GuardedBy(HELD)
    void finishedLate() {
      if (connection == null) {
        return;
      }
      if (unwantedFor() == null && findPlaceForLate(subPool)) {
        opened(connection);
      } else {
        state.counters.created++;
        state.counters.closed(0);
        state.statistics.countClose(CloseReason.LATE);
      }
    }

    @Override
    void cleanUpLate() {
      discard();
    }

    private void discard() {
      C unwanted = connection;
      connection = null;
      if (unwanted != null) {
        try {
          state.connector.close(unwanted);
        } catch (Exception | Error e) {
          Failures.log(
              Level.DEBUG, "Closing an unwanted connection failed", state.connector.mask(e));
        }
      }
    }

    @GuardedBy(HELD)
    private @Nullable CloseReason unwantedFor() {
      if (connection != null && state.connector.isOutdated(connection)) {
        return CloseReason.DEMOTED;
      }
      return state.closed ? CloseReason.SHUTDOWN : subPool.live ? outdatedBy : CloseReason.CLEARED;
    }

    @GuardedBy(HELD)
    private void opened(C opened) {
      long now = state.now();
      Limits limits = state.limits;
      CloseReason unwanted = unwantedFor();
      long flags = SlotWord.SAMPLE;
      flags |= limits.allowsFastPath() ? 0 : SlotWord.SLOW_PATH_ONLY;
      flags |= limits.testOnBorrow && subPool.waiters.isEmpty() ? SlotWord.SUSPECT : 0;
      flags |= unwanted != null ? SlotWord.RETIRING : 0;
      Slot<C> slot = new Slot<>(subPool, opened, ++lastId, now, flags);
      state.slots.add(slot);
      connection = null;
      subPool.stillToOpenInitially = Math.max(0, subPool.stillToOpenInitially - 1);
      subPool.connectedAt = now;
      subPool.beginPace(now);
      subPool.justConnected = true;
      subPool.hasConnected = subPool.live;
      subPool.unanswered = false;
      subPool.backoff.succeeded();
      subPool.counters.created++;
      state.counters.created++;
      state.reachability.answered(subPool, now);
      state.serverLimit.connected(subPool, roomMade, now);
      state.statistics.connects.record(now - startedAt, 1);
      subPool.add(slot);
      state.changed(subPool);
      if (subPools.setInOutage(subPool, false)) {
        state.tell(listener -> listener.recovery(subPool.label()));
      }
      if (unwanted != null) {
        connections.closeIfIdle(slot, unwanted);
      } else if (state.slots.size() > limits.maxTotal
          || subPool.slots.length > limits.maxTotalPerKey) {
        evictor.shrinkToCaps();
      }
    }

    /** The time that the failed attempt worked for is zero if the attempt only hung. */
    @GuardedBy(HELD)
    private void failed(Throwable failure, Backoff.Cause why, long worked) {
      long now = state.now();
      boolean full = why == Backoff.Cause.SERVER_FULL;
      subPool.counters.failed(failure);
      // Beside live keys, a key that has never connected says nothing about the pool.
      boolean onlyEvidence = subPools.live().isEmpty() && !unknownKey;
      if (subPool.live || full || onlyEvidence) {
        state.counters.failed(failure);
      }
      if (onlyEvidence) {
        state.reachability.newKeyFailed(subPool, why, now);
      }
      state.reachability.connectFailed(why, now);
      if (full) {
        state.serverLimit.refused(subPool, roomMade, now);
        // A key that only tests the limit now and then is not failing again and again.
        if (!roomMade
            && subPool.slots.length > 0
            && state.slots.size() > subPool.slots.length
            && now - subPool.backoff.retryAt() >= ServerLimit.BELIEVED_FOR) {
          subPool.backoff.succeeded();
        }
      }
      // The first refusal of a full server says nothing about the keys of this task's class.
      if (budget != null
          && (!full || (subPool.backoff.failures() > 0 && !state.serverLimit.isBeingShared(now)))) {
        budget.failed(now - state.busyAt < OpenQueues.RECENT ? worked : 0, now);
        if (!subPool.live && budget.isFailing()) {
          state.tell(listener -> listener.newKeysFailing(subPool.label(), failure));
        }
      }
      // An attempt that fails after a later attempt has succeeded is no outage.
      if (startedAt - subPool.connectedAt < 0) {
        return;
      }
      boolean onlyTested = subPool.onlyTested;
      subPool.onlyTested = false;
      if (onlyTested && !subPool.hasConnected && subPool.waiters.isEmpty()) {
        return;
      }
      subPool.backoff.failed(failure, why, now);
      if (full && state.serverLimit.isBeingShared(now)) {
        subPool.backoff.lostRace(now);
      }
      if (subPool.live && !state.closed && subPools.setInOutage(subPool, true)) {
        state.tell(listener -> listener.outage(subPool.label(), failure));
      }
      // A key that has worked may be between two passwords, so its waiters outlast a refusal.
      boolean hopeless = why == Backoff.Cause.REFUSED && !subPool.hasConnected;
      boolean mustNotWait =
          state.limits.whenExhausted == WhenExhausted.FAIL
              && subPool.slots.length == 0
              && (!full || subPool.backoff.failures() >= ATTEMPTS_ON_FULL_SERVER);
      if (hopeless || mustNotWait) {
        waitQueues.failAll(subPool, BorrowException.Kind.REFUSED);
      }
    }
  }
}
