package io.cistern.internal.engine;

import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.text.Texts;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Why a borrow ended without a connection. The facts are noted under the pool's lock, and the
 * borrower makes the message and the exception from them after the lock is free.
 *
 * @param counts null if the message gives no counts
 * @param queueFull whether {@code maxWaiters} was the reason
 */
record BorrowFailure(
    Kind kind,
    String label,
    Limits limits,
    @Nullable Throwable cause,
    @Nullable Counts counts,
    boolean queueFull) {

  /** The state of the pool and of the borrower's key. */
  record Counts(
      Occupancy occupancy,
      boolean suspended,
      int waiters,
      boolean severalKeys,
      int keyActive,
      int keyWaiters,
      Counters.@Nullable Failure lastFailure,
      boolean serverFull,
      boolean heldBack,
      String share) {}

  BorrowException toException(String poolName, long maxWait) {
    return new BorrowException(kind, message(poolName, maxWait), cause);
  }

  String message(String poolName, long maxWait) {
    String reason =
        switch (kind) {
          case CLOSED -> "the pool is closed";
          case INTERRUPTED -> "interrupted while waiting for a connection";
          case TOO_MANY_KEYS ->
              "refused, because the pool already has " + limits.maxKeys + " live keys (maxKeys)";
          case REFUSED -> "cannot connect: " + cause;
          case EXHAUSTED ->
              queueFull
                  ? "refused, because " + limits.maxWaiters + " already wait (maxWaiters). "
                  : "no connection is free. ";
          case TIMEOUT ->
              "timed out after "
                  + TimeUnit.NANOSECONDS.toMillis(maxWait)
                  + " ms without a connection. ";
        };
    return Texts.nameOf(poolName, label) + ": " + reason + (counts == null ? "" : explain(counts));
  }

  private String explain(Counts counts) {
    Occupancy occupancy = counts.occupancy();
    StringBuilder text = new StringBuilder(counts.suspended() ? "The pool is suspended. " : "");
    text.append("The pool has ")
        .append(occupancy.active())
        .append(" active, ")
        .append(occupancy.idle)
        .append(" idle, ")
        .append(occupancy.openingOrClosing)
        .append(" opening or closing and ")
        .append(counts.waiters())
        .append(" waiting");
    if (limits.maxTotal != Integer.MAX_VALUE) {
      text.append(" (maxTotal ").append(limits.maxTotal).append(')');
    }
    if (counts.severalKeys() || limits.maxTotalPerKey != Integer.MAX_VALUE) {
      text.append("; the key has ")
          .append(counts.keyActive())
          .append(" active and ")
          .append(counts.keyWaiters())
          .append(" waiting");
    }
    if (limits.maxTotalPerKey != Integer.MAX_VALUE) {
      text.append(" (maxTotalPerKey ").append(limits.maxTotalPerKey).append(')');
    }
    if (occupancy.active() > 0) {
      text.append(". Held by ").append(occupancy.describeHolders());
    }
    if (!occupancy.advice().isEmpty() && !counts.suspended() && occupancy.openingOrClosing == 0) {
      text.append(". ").append(occupancy.advice());
    }
    if (!counts.share().isEmpty()) {
      text.append(". ").append(counts.share());
    }
    if (counts.serverFull()) {
      text.append(". The server has reached its own limit of connections");
    } else if (counts.heldBack()) {
      text.append(". Connects fail or hang, so keys that are not known to work take turns to try");
    }
    if (counts.lastFailure() != null) {
      text.append(". Last failure to connect: ").append(counts.lastFailure());
    }
    return text.toString();
  }
}
