package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.WhenExhausted;
import java.util.concurrent.locks.LockSupport;

/**
 * The borrow that found no connection ready. Its thread joins the key's queue and parks. The thread
 * never spins and does no I/O, so its deadline holds whatever the network does.
 */
final class BlockingBorrow<K, C> {
  private final PoolState<K, C> state;
  private final SubPools<K, C> subPools;
  private final Connections<C> connections;
  private final WaiterLimit<C> waiterLimit;
  private final WaitQueues<C> waitQueues;
  private final Dispatcher<C> dispatcher;

  @GuardedBy(HELD)
  private long exhaustionToldAt;

  @GuardedBy(HELD)
  private long exhaustionsNotTold;

  BlockingBorrow(
      PoolState<K, C> state,
      SubPools<K, C> subPools,
      Connections<C> connections,
      OpenQueues<C> openQueues,
      WaitQueues<C> waitQueues,
      Dispatcher<C> dispatcher) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
    waiterLimit = new WaiterLimit<>(state, openQueues);
    this.waitQueues = waitQueues;
    this.dispatcher = dispatcher;
    exhaustionToldAt = state.now() - Limits.LONG_AGO;
  }

  Slot<C> await(K key, long maxWait) throws BorrowException {
    return await(key, maxWait, false);
  }

  Slot<C> await(K key, long maxWait, boolean resumes) throws BorrowException {
    Waiter<C> waiter = new Waiter<>(state.now(), maxWait);
    waiter.resumes = resumes;
    return await(key, waiter);
  }

  Slot<C> await(K key, Waiter<C> waiter) throws BorrowException {
    try {
      join(key, waiter);
      while (stays(waiter)) {
        LockSupport.parkNanos(state, timeToSleep(waiter));
        wokenUp(waiter);
      }
      return leave(waiter);
    } catch (RuntimeException | Error e) {
      // The stack may be full, so this only leaves marks for the next holder of the lock.
      waiter.abandoned = true;
      state.lock.needsRepair = true;
      throw e;
    }
  }

  @SuppressWarnings("GuardedBy")
  void join(K key, Waiter<C> waiter) {
    state.lock.run(() -> enter(key, waiter));
  }

  /** Ends a wait that is out of time or interrupted, and tells whether the wait goes on. */
  boolean stays(Waiter<C> waiter) {
    if (waiter.isWaiting()) {
      boolean late = timeLeft(waiter) <= 0;
      if (late || waiter.isInterrupted()) {
        endWait(waiter, late ? Kind.TIMEOUT : Kind.INTERRUPTED);
      }
    }
    return waiter.isWaiting();
  }

  void wokenUp(Waiter<C> waiter) {
    if (waiter.nextLook != Limits.NEVER && waiter.isWaiting()) {
      lookAgain(waiter);
    }
  }

  Slot<C> leave(Waiter<C> waiter) throws BorrowException {
    Slot<C> slot = waiter.slot;
    long waited = state.now() - waiter.since;
    if (slot == null) {
      BorrowFailure failure = requireNonNull(waiter.failure);
      state.listener.waited(failure.label(), waited, false);
      if (!waiter.hasFallback) {
        state.metrics.borrowFailed(failure.kind());
      }
      throw failure.toException(state.name, waiter.maxWait);
    }
    state.listener.waited(slot.subPool.label(), waited, true);
    if (waiter.isInterrupted()) {
      passOn(slot);
      throw failure(Kind.INTERRUPTED, slot.subPool.label()).toException(state.name, 0);
    }
    state.statistics.waits.record(waited, 1);
    slot.beginLease(waited);
    return slot;
  }

  long timeToSleep(Waiter<C> waiter) {
    return Math.min(timeLeft(waiter), waiter.nextLook);
  }

  private long timeLeft(Waiter<C> waiter) {
    return waiter.maxWait - (state.now() - waiter.since);
  }

  private BorrowFailure failure(Kind kind, String label) {
    return new BorrowFailure(kind, label, state.limits, null, null, false);
  }

  @SuppressWarnings("GuardedBy")
  private void endWait(Waiter<C> waiter, Kind kind) {
    state.lock.run(() -> giveUp(waiter, kind, false));
  }

  @SuppressWarnings("GuardedBy")
  private void lookAgain(Waiter<C> waiter) {
    state.lock.run(() -> dispatcher.lookAgain(waiter));
  }

  /** Gives the next waiter a connection that came as its own waiter was interrupted. */
  @SuppressWarnings("GuardedBy")
  private void passOn(Slot<C> slot) {
    state.lock.run(() -> connections.takeBack(slot));
  }

  @GuardedBy(HELD)
  private void enter(K key, Waiter<C> waiter) {
    SubPool<K, C> subPool = state.closed ? null : subPools.findOrAdd(key);
    if (subPool == null) {
      waiter.failure =
          failure(state.closed ? Kind.CLOSED : Kind.TOO_MANY_KEYS, state.connector.label(key));
      return;
    }
    subPool.usedAt = waiter.since;
    dispatcher.enqueue(subPool, waiter);
    if (!waiter.resumes) {
      keepMaxWaiters(waiter);
    }
    dispatcher.dispatch(state.now());
    if (waiter.isWaiting()
        && state.limits.whenExhausted == WhenExhausted.FAIL
        && !dispatcher.canServeWithoutReturns(subPool)) {
      giveUp(waiter, Kind.EXHAUSTED, false);
    }
  }

  @GuardedBy(HELD)
  private void keepMaxWaiters(Waiter<C> newcomer) {
    SubPool<?, C> subPool = newcomer.subPool();
    if (state.waiters > state.limits.maxWaiters && subPool.active() < subPool.slots.length) {
      // The key has an idle connection, so the newcomer may not have to wait at all.
      dispatcher.dispatch(state.now());
    }
    Waiter<C> refused = newcomer.isWaiting() ? waiterLimit.admit(newcomer, newcomer.since) : null;
    if (refused != null) {
      giveUp(refused, Kind.EXHAUSTED, true);
    }
  }

  @GuardedBy(HELD)
  void giveUp(Waiter<C> waiter, Kind kind, boolean queueFull) {
    if (!waiter.isWaiting()) {
      return;
    }
    SubPool<?, C> subPool = waiter.subPool();
    if (kind == Kind.INTERRUPTED) {
      waitQueues.fail(waiter, kind, false);
      return;
    }
    // The borrower's time can run out before the backoff allows a refused login to be repeated.
    boolean refused =
        kind == Kind.TIMEOUT
            && subPool.backoff.cause() == Backoff.Cause.REFUSED
            && !subPool.hasConnected;
    BorrowFailure failure = waitQueues.fail(waiter, refused ? Kind.REFUSED : kind, queueFull);
    if (waiter.hasFallback) {
      return;
    }
    subPool.counters.timeouts++;
    state.counters.timeouts++;
    boolean connecting = subPool.backoff.failures() > 0 || !subPool.pendingTasks.isEmpty();
    if (queueFull || !(connecting || state.suspended)) {
      tellOfExhaustion(failure, waiter.maxWait);
    }
  }

  /**
   * Under overload borrowers give up by the thousand, so the listener hears once a tick at most.
   */
  @GuardedBy(HELD)
  private void tellOfExhaustion(BorrowFailure failure, long maxWait) {
    long now = state.now();
    if (now - exhaustionToldAt < PoolRuntime.TICK) {
      exhaustionsNotTold++;
      return;
    }
    long earlier = exhaustionsNotTold;
    exhaustionsNotTold = 0;
    exhaustionToldAt = now;
    state.tell(listener -> listener.exhausted(failure.message(state.name, maxWait), earlier));
  }
}
