package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Closes a pool in bounded time. Once it has begun every slot is doomed, those of opens still under
 * way included, so each closes as it becomes idle; the borrowed ones are aborted in the end.
 */
final class Shutdown<K, C> {
  private final KeyedPool<K, C> pool;
  private final CountDownLatch empty = new CountDownLatch(1);

  /** By the real clock, since the waits are real. */
  private volatile long begunAt;

  Shutdown(KeyedPool<K, C> pool) {
    this.pool = pool;
  }

  void begin() {
    pool.lock.run(
        () -> {
          if (!pool.closed) {
            begunAt = System.nanoTime();
            pool.closed = true;
            pool.gated = true;
            pool.dispatcher
                .waitingKeys()
                .forEach(key -> pool.waitingRoom.turnAway(key, BorrowException.Kind.CLOSED));
            pool.doomAll(List.copyOf(pool.slots), CloseReason.SHUTDOWN);
            checkEmpty();
          }
        });
  }

  void finish() {
    Limits limits = pool.limits;
    if (!awaitEmpty(limits.shutdownWait - (System.nanoTime() - begunAt))) {
      String holders = pool.lock.get(this::closeRemaining);
      if (!holders.isEmpty()) {
        pool.listener.neverReturned(holders);
      }
      awaitEmpty(limits.validationTimeout);
    }
    pool.runtime.remove(pool);
    pool.lock.run(pool.keys::retireAll);
    pool.listener.poolClosed();
    pool.connector.poolClosed();
  }

  /** The caller holds the lock. */
  void checkEmpty() {
    if (pool.closed && pool.total == 0) {
      empty.countDown();
    }
  }

  private String closeRemaining() {
    String holders = pool.view().holders(pool.slots);
    List.copyOf(pool.slots).forEach(slot -> pool.closeNow(slot, CloseReason.SHUTDOWN));
    return holders;
  }

  private boolean awaitEmpty(long nanos) {
    try {
      return empty.await(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
