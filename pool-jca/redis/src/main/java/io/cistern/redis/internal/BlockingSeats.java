package io.cistern.redis.internal;

import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps the template's blocking commands from taking the pool's last connection, for which every
 * other command would then wait. The lock guards the count.
 */
final class BlockingSeats {
  private final RedisPool pool;
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition freed = lock.newCondition();
  private int taken;

  BlockingSeats(RedisPool pool) {
    this.pool = pool;
  }

  void take() {
    long maxWait = pool.liveSettings().maxWaitMillis();
    long nanos = maxWait < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(maxWait);
    lock.lock();
    try {
      while (taken >= seats()) {
        if (nanos <= 0) {
          throw new RedisConnectionException(
              "Pool \"%s\" has %d blocking commands under way, and keeps its last connection for others: raise maxTotal"
                  .formatted(pool.name, taken));
        }
        nanos = freed.awaitNanos(nanos);
      }
      taken++;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RedisCommandInterruptedException(e);
    } finally {
      lock.unlock();
    }
  }

  void leave() {
    lock.lock();
    try {
      taken--;
      freed.signalAll();
    } finally {
      lock.unlock();
    }
  }

  private int seats() {
    int maxTotal = pool.liveSettings().maxTotal();
    return maxTotal < 0 ? Integer.MAX_VALUE : Math.max(1, maxTotal - 1 - pool.subscribers.count());
  }
}
