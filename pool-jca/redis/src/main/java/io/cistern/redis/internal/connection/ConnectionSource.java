package io.cistern.redis.internal.connection;

import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.SubPoolKey;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.time.Duration;

/** Borrows from the engine, skips dead connections, and fails with Lettuce's exceptions. */
public final class ConnectionSource {
  private static final int MOST_DEAD_IN_A_ROW = 1000;

  private final KeyedPool<SubPoolKey, PooledRedisConnection> engine;

  public ConnectionSource(KeyedPool<SubPoolKey, PooledRedisConnection> engine) {
    this.engine = engine;
  }

  /** Returns the one deadline for all the waits of a call that begins now. */
  public Deadline deadline() {
    return engine.borrowDeadline(System.nanoTime());
  }

  /** Borrows within {@code maxWaitMillis}, and reads no clock if a connection is idle. */
  public Slot<PooledRedisConnection> borrow(SubPoolKey key) {
    Slot<PooledRedisConnection> idle = engine.tryBorrow(key);
    return idle != null && isFit(idle) ? idle : borrow(key, deadline());
  }

  /** Borrows before the deadline, however many dead connections it meets. */
  public Slot<PooledRedisConnection> borrow(SubPoolKey key, Deadline deadline) {
    try {
      for (int attempt = 0; attempt < MOST_DEAD_IN_A_ROW; attempt++) {
        Slot<PooledRedisConnection> slot = engine.tryBorrow(key);
        if (slot == null) {
          slot = engine.borrow(key, Duration.ofMillis(deadline.millisLeft() + 1));
        }
        if (isFit(slot)) {
          return slot;
        }
      }
    } catch (BorrowException e) {
      throw e.kind() == BorrowException.Kind.INTERRUPTED
          ? new RedisCommandInterruptedException(e)
          : new RedisConnectionException(e.getMessage(), e.getCause());
    }
    throw new RedisConnectionException(
        Texts.nameOf(engine.name()) + ": the server closes each connection as soon as it is open");
  }

  /** Lettuce knows at once when a socket has closed, so this check needs no round trip. */
  private static boolean isFit(Slot<PooledRedisConnection> slot) {
    long lease = slot.lease();
    try {
      PooledRedisConnection pooled = slot.connection();
      pooled.lentFrom(slot);
      return pooled.isReusable() || !slot.revoke(lease, CloseReason.BROKEN);
    } catch (Error e) {
      slot.failedLease = lease; // The housekeeper aborts the connection.
      throw e;
    }
  }
}
