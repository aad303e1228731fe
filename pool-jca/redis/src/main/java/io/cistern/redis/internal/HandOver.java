package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.lettuce.core.api.StatefulRedisConnection;
import java.lang.System.Logger.Level;

/**
 * Cleans a connection that came back changed or busy, without making its borrower wait. Replies
 * that are on their way still arrive. The engine aborts a hand-over that takes too long.
 */
final class HandOver implements Runnable {
  private final Slot<Link> slot;
  private final long lease;
  private final Link link;

  HandOver(Slot<Link> slot, long lease) {
    this.slot = slot;
    this.lease = lease;
    link = slot.connection();
    link.resetAllowanceNanos =
        link.isQuiet()
            ? 0
            : Math.max(link.address.commandTimeout.toNanos(), link.longestTimeoutNanos);
    link.longestTimeoutNanos = 0;
  }

  /** Takes the next step: at first, and then whenever the link has become quiet or spoiled. */
  @Override
  public void run() {
    try {
      if (link.isSpoiled() || link.isBlocked() || link.unflushed || isInUnreachableMulti()) {
        discard();
      } else if (link.isQuiet() && link.sessions.stream().allMatch(Session::isAsOpened)) {
        finish();
      } else {
        if (!link.sessions.stream().allMatch(Session::isAsOpened)) {
          link.deployment.countReset();
          link.sessions.forEach(Session::restore);
        }
        link.whenQuiet(this);
      }
    } catch (RuntimeException e) {
      LOG.log(Level.DEBUG, "A Redis connection could not be cleaned", e);
      discard();
    }
  }

  private void finish() {
    link.changed = false;
    link.resetAllowanceNanos = 0;
    if (link.isSpoiled()) {
      discard();
    } else {
      link.codec.forgetForeign();
      slot.endReset(lease);
    }
  }

  private void discard() {
    link.abort();
    slot.revoke(lease, CloseReason.UNCLEAN);
  }

  /** A master/replica connection has its own idea of MULTI, besides that of its master's socket. */
  private boolean isInUnreachableMulti() {
    return link.kind == Kind.MASTER_REPLICA
        && ((StatefulRedisConnection<?, ?>) link.connection()).isMulti();
  }
}
