package io.cistern.redis.internal.connection;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.redis.internal.config.ConnectionType;
import io.lettuce.core.api.StatefulRedisConnection;
import java.lang.System.Logger.Level;

/**
 * Cleans a connection that came back changed or busy, without making its borrower wait. Replies
 * that are on their way still arrive, within their command timeout. The engine aborts a reset that
 * takes longer.
 */
public final class ConnectionReset {
  private final Slot<PooledRedisConnection> slot;
  private final long lease;
  private final PooledRedisConnection pooled;

  private ConnectionReset(Slot<PooledRedisConnection> slot, long lease) {
    this.slot = slot;
    this.lease = lease;
    pooled = slot.connection();
  }

  /** Resets the connection of a slot on which the caller has called {@link Slot#beginReset}. */
  public static void start(Slot<PooledRedisConnection> slot, long lease) {
    PooledRedisConnection pooled = slot.connection();
    BorrowerSettings borrower = pooled.borrower();
    pooled.resetAllowanceNanos =
        pooled.isDrained()
            ? 0
            : Math.max(pooled.defaultTimeout().toNanos(), borrower.longestTimeoutNanos);
    borrower.longestTimeoutNanos = 0;
    new ConnectionReset(slot, lease).step();
  }

  /** Runs at the start, and again whenever the connection has drained or cannot be reused. */
  private void step() {
    try {
      if (!canBeCleaned()) {
        discard();
      } else if (pooled.isDrained() && isAsOpened()) {
        finish();
      } else {
        if (!isAsOpened()) {
          pooled.context.counts().countSessionReset();
          pooled.sockets.forEach(SocketState::restore);
        }
        pooled.whenDrained(this::step);
      }
    } catch (RuntimeException e) {
      LOG.log(Level.DEBUG, "A Redis connection could not be cleaned", e);
      discard();
    }
  }

  private boolean canBeCleaned() {
    return pooled.isReusable()
        && !pooled.isBlocked()
        && !pooled.borrower().unflushed
        && !isInUnreachableMulti();
  }

  /** A master/replica connection has a MULTI flag that a DISCARD on its socket does not clear. */
  private boolean isInUnreachableMulti() {
    return pooled.type() == ConnectionType.MASTER_REPLICA
        && ((StatefulRedisConnection<?, ?>) pooled.raw()).isMulti();
  }

  private boolean isAsOpened() {
    return pooled.sockets.stream().allMatch(SocketState::isAsOpened);
  }

  private void finish() {
    pooled.changed = false;
    pooled.resetAllowanceNanos = 0;
    if (pooled.isReusable()) {
      pooled.codec().reset();
      slot.endReset(lease);
    } else {
      discard();
    }
  }

  private void discard() {
    pooled.abort();
    slot.revoke(lease, CloseReason.UNCLEAN);
  }
}
