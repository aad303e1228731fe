package io.cistern.redis.internal.connection;

import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.lettuce.Futures;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Borrows from the engine, skips dead connections, and fails with Lettuce's exceptions. */
public final class ConnectionSource {
  private static final int MOST_DEAD_IN_A_ROW = 1000;

  private final PoolContext context;
  private final KeyedPool<SubPoolKey, PooledRedisConnection> engine;

  public ConnectionSource(
      PoolContext context, KeyedPool<SubPoolKey, PooledRedisConnection> engine) {
    this.context = context;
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
      throw translate(e);
    }
    throw allDead();
  }

  /** Borrows before the deadline without blocking. Cancelling the future ends the wait. */
  public CompletableFuture<Slot<PooledRedisConnection>> borrowAsync(
      SubPoolKey key, Deadline deadline) {
    CompletableFuture<Slot<PooledRedisConnection>> result = new CompletableFuture<>();
    try {
      attempt(key, deadline, result, 0);
    } catch (RedisConnectionException closed) {
      result.completeExceptionally(closed);
    }
    return result;
  }

  private void attempt(
      SubPoolKey key,
      Deadline deadline,
      CompletableFuture<Slot<PooledRedisConnection>> result,
      int dead) {
    context.requireRunning();
    if (dead == MOST_DEAD_IN_A_ROW) {
      throw allDead();
    }
    Slot<PooledRedisConnection> idle = engine.tryBorrow(key);
    Futures.relay(
        idle != null
            ? CompletableFuture.completedFuture(idle)
            : engine.borrowAsync(
                key, Duration.ofMillis(deadline.millisLeft() + 1), context.resources().scheduler()),
        result,
        slot -> {
          if (isFit(slot)) {
            Futures.offer(result, slot, unwanted -> unwanted.release(unwanted.lease()));
          } else {
            attempt(key, deadline, result, dead + 1);
          }
        },
        failure ->
            result.completeExceptionally(
                failure instanceof BorrowException refusal ? translate(refusal) : failure));
    context.resources().leaveThread();
  }

  private static RuntimeException translate(BorrowException failure) {
    return failure.kind() == BorrowException.Kind.INTERRUPTED
        ? new RedisCommandInterruptedException(failure)
        : new RedisConnectionException(failure.getMessage(), failure.getCause());
  }

  private RedisConnectionException allDead() {
    return new RedisConnectionException(
        Texts.nameOf(engine.name()) + ": the server closes each connection as soon as it is open");
  }

  /** Lettuce knows at once when a socket has closed, so this check needs no round trip. */
  private static boolean isFit(Slot<PooledRedisConnection> slot) {
    long lease = slot.lease();
    try {
      PooledRedisConnection pooled = slot.connection();
      pooled.lentFrom(slot);
      return pooled.checkReusable() || !slot.revoke(lease, CloseReason.BROKEN);
    } catch (Error e) {
      slot.failedLease = lease; // The housekeeper aborts the connection.
      throw e;
    }
  }
}
