package io.cistern.redis.internal.connection;

import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.WhenExhausted;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps subscriptions and the template's blocking commands from taking the pool's last connection,
 * for which every other command would then wait.
 *
 * <p>Together the two purposes hold fewer than {@code maxTotal} permits. In a pool of one or two
 * connections each purpose has one permit, so that the pool can still subscribe and block. The lock
 * guards the counts.
 */
public final class LongLeasePermits {
  /** What a connection is held for. */
  public enum Purpose {
    SUBSCRIPTIONS,
    BLOCKING_COMMAND
  }

  private final PoolContext context;
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition released = lock.newCondition();
  private int subscriptions;
  private int blockingCommands;

  public LongLeasePermits(PoolContext context) {
    this.context = context;
  }

  /** Takes a permit, which the caller must {@link #release}. */
  public void acquire(Purpose purpose, Deadline deadline) {
    StackReserve.require(); // The caller then has the stack to release the permit.
    lock.lock();
    try {
      while (!isAvailable(purpose)) {
        if (deadline.hasPassed() || !isWorthWaiting()) {
          throw new RedisConnectionException(
              ("%s keeps its last connection for other commands, and holds %d for subscriptions"
                      + " and %d for blocking commands: raise maxTotal")
                  .formatted(Texts.nameOf(context.name()), subscriptions, blockingCommands));
        }
        boolean unused = released.await(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
      }
      count(purpose, 1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RedisCommandInterruptedException(e);
    } finally {
      lock.unlock();
    }
  }

  public void release(Purpose purpose) {
    lock.lock();
    try {
      count(purpose, -1);
      released.signalAll();
    } finally {
      lock.unlock();
    }
  }

  private void count(Purpose purpose, int change) {
    if (purpose == Purpose.SUBSCRIPTIONS) {
      subscriptions += change;
    } else {
      blockingCommands += change;
    }
  }

  private boolean isAvailable(Purpose purpose) {
    PoolSettings settings = context.live();
    int held = purpose == Purpose.SUBSCRIPTIONS ? subscriptions : blockingCommands;
    return (held == 0 && settings.maxTotal() <= 2)
        || settings.maxTotal() < 0
        || settings.whenExhaustedAction() == WhenExhausted.GROW
        || subscriptions + blockingCommands < settings.maxTotal() - 1;
  }

  /** A blocking command ends by itself, whereas a subscription may last as long as the pool. */
  private boolean isWorthWaiting() {
    PoolSettings settings = context.live();
    return blockingCommands > 0
        && settings.maxWaitMillis() != 0
        && settings.whenExhaustedAction() == WhenExhausted.BLOCK;
  }
}
