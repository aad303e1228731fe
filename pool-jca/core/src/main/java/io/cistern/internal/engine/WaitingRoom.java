package io.cistern.internal.engine;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.settings.WhenExhausted;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The borrow that found no connection ready. Its thread joins the key's queue and parks; it never
 * spins and does no I/O, so its deadline holds whatever the network does.
 */
final class WaitingRoom<K, C> {
  private final KeyedPool<K, C> pool;

  WaitingRoom(KeyedPool<K, C> pool) {
    this.pool = pool;
  }

  Slot<C> await(K key, long maxWait) throws BorrowException {
    Waiter<C> waiter = join(key, maxWait);
    while (stays(waiter)) {
      LockSupport.parkNanos(pool, Math.min(timeLeft(waiter), waiter.nextLook));
      wokenUp(waiter);
    }
    return leave(waiter);
  }

  Waiter<C> join(K key, long maxWait) {
    return pool.lock.get(() -> enter(key, maxWait));
  }

  /** Ends a wait that is out of time or interrupted, and tells whether the wait goes on. */
  boolean stays(Waiter<C> waiter) {
    if (waiter.isWaiting()) {
      boolean late = timeLeft(waiter) <= 0;
      if (late || waiter.thread.isInterrupted()) {
        pool.lock.run(() -> giveUp(waiter, late ? Kind.TIMEOUT : Kind.INTERRUPTED));
      }
    }
    return waiter.isWaiting();
  }

  void wokenUp(Waiter<C> waiter) {
    if (waiter.nextLook != Limits.NEVER && waiter.isWaiting()) {
      pool.lock.run(() -> pool.dispatcher.lookAgain(waiter));
    }
  }

  private long timeLeft(Waiter<C> waiter) {
    return waiter.maxWait - (pool.now() - waiter.since);
  }

  Slot<C> leave(Waiter<C> waiter) throws BorrowException {
    Slot<C> slot = waiter.slot;
    long waited = pool.now() - waiter.since;
    pool.listener.waited(waiter.key.label(), waited, slot != null);
    if (slot == null) {
      throw withOwnStack(requireNonNull(waiter.failure));
    }
    if (waiter.thread.isInterrupted()) {
      throw pool.lock.get(() -> passOn(slot));
    }
    pool.statistics.waits.record(waited, 1);
    return slot.lent();
  }

  /** Another thread may have made the exception. */
  private static BorrowException withOwnStack(BorrowException failure) {
    failure.fillInStackTrace();
    return failure;
  }

  // The caller holds the lock for all that follows.

  private Waiter<C> enter(K key, long maxWait) {
    long now = pool.now();
    SubPool<K, C> subPool = pool.closed ? null : pool.keys.findOrAdd(key);
    if (subPool == null) {
      Waiter<C> refused = new Waiter<>(new SubPool<>(pool, key, now), now, maxWait);
      refused.failure = failure(refused.key, pool.closed ? Kind.CLOSED : Kind.TOO_MANY_KEYS, 0);
      return refused;
    }
    Waiter<C> waiter = new Waiter<>(subPool, now, maxWait);
    subPool.usedAt = now;
    pool.dispatcher.enqueue(waiter);
    if (waiter.isWaiting()
        && pool.limits.whenExhausted == WhenExhausted.FAIL
        && !pool.dispatcher.canServeWithoutReturns(subPool)) {
      giveUp(waiter, Kind.EXHAUSTED);
    }
    return waiter;
  }

  /** Gives the next waiter a connection that came as its waiter was interrupted. */
  private BorrowException passOn(Slot<C> slot) {
    if (pool.limits.testOnBorrow && slot.key.waiters.isEmpty()) {
      slot.raise(SlotWord.SUSPECT);
    }
    // No handle has seen this lease, so its number can be used again.
    slot.move(SlotWord.LENT, SlotWord.IDLE, SlotWord.TIMED);
    if (slot.isRetiring()) {
      pool.closeIfIdle(slot, slot.doomedFor);
    }
    pool.dispatcher.dispatch(slot.key);
    return failure(slot.key, Kind.INTERRUPTED, 0);
  }

  private void giveUp(Waiter<C> waiter, Kind kind) {
    if (!waiter.isWaiting()) {
      return;
    }
    SubPool<?, C> key = waiter.key;
    BorrowException failure = failure(key, kind, waiter.maxWait);
    waiter.failure = failure;
    pool.dispatcher.dequeue(waiter);
    if (kind != Kind.INTERRUPTED) {
      key.tally.timeouts++;
      pool.tally.timeouts++;
      if (key.failures == 0 && key.supply.isEmpty() && !pool.suspended) {
        pool.tell(listener -> listener.exhausted(failure.getMessage()));
      }
    }
    pool.dispatcher.dispatch(key);
    pool.keys.retireIfNeverLive(key);
  }

  /** Ends the wait of all of a key's waiters. */
  void turnAway(SubPool<?, C> key, Kind kind) {
    for (Waiter<C> waiter : List.copyOf(key.waiters)) {
      waiter.failure = failure(key, kind, waiter.maxWait);
      pool.dispatcher.dequeue(waiter);
      pool.lock.afterUnlock(waiter::wake);
    }
  }

  private BorrowException failure(SubPool<?, C> key, Kind kind, long maxWait) {
    String subject = pool.view().nameOf(key);
    Throwable cause = key.failures > 0 ? key.tally.lastFailure : null;
    String message =
        switch (kind) {
          case CLOSED -> subject + ": the pool is closed";
          case INTERRUPTED -> subject + ": interrupted while waiting for a connection";
          case TOO_MANY_KEYS ->
              subject
                  + ": refused, because the pool already has "
                  + pool.limits.maxKeys
                  + " live keys (maxKeys)";
          case REFUSED -> subject + ": cannot connect: " + cause;
          case EXHAUSTED -> subject + ": no connection is free. " + pool.view().explain(key);
          case TIMEOUT ->
              subject
                  + ": timed out after "
                  + TimeUnit.NANOSECONDS.toMillis(maxWait)
                  + " ms without a connection. "
                  + pool.view().explain(key);
        };
    return new BorrowException(kind, message, cause);
  }
}
