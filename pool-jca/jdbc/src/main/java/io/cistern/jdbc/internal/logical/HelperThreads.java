package io.cistern.jdbc.internal.logical;

import io.cistern.jdbc.internal.logical.JtaTransactions.State;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides for threads that have no transaction, and use a handle that was borrowed or used in one,
 * as a parallel stream's do. Their work belongs to that transaction. The transaction's own thread
 * has no transaction only while it has suspended it, and then works outside.
 *
 * <p>Any thread may call. The monitor guards the set of helpers.
 */
final class HelperThreads {
  private enum Phase {
    NOT_ENLISTED,
    ENLISTED,
    COMMITTED,
    ROLLED_BACK
  }

  private volatile Phase phase = Phase.NOT_ENLISTED;

  /** The id of the last thread that had the transaction as its own. */
  private volatile long owner = Thread.currentThread().getId();

  private @Nullable Set<Long> helpers;

  void usedByOwner() {
    long current = Thread.currentThread().getId();
    if (owner != current) {
      owner = current;
    }
  }

  synchronized void usedByHelper() {
    if (helpers == null) {
      helpers = new HashSet<>();
    }
    helpers.add(Thread.currentThread().getId());
  }

  synchronized void enlisted() {
    if (phase == Phase.NOT_ENLISTED) {
      phase = Phase.ENLISTED;
    }
  }

  synchronized void ended(boolean committed) {
    phase = committed ? Phase.COMMITTED : Phase.ROLLED_BACK;
  }

  boolean hasEnded() {
    return phase == Phase.COMMITTED || phase == Phase.ROLLED_BACK;
  }

  /** Whether the calling thread's work belongs to the transaction, or is refused because of it. */
  boolean concernsThisThread() {
    return hasEnded() ? state() == State.OVER : !isOwner();
  }

  /** Returns the state for a thread that has no transaction of its own. */
  State state() {
    if (isOwner()) {
      return State.NONE;
    }
    return switch (phase) {
      case ENLISTED -> State.ACTIVE;
      // A helper cannot see a timeout or a rollback, and its further writes would autocommit.
      case ROLLED_BACK -> hasHelped() ? State.OVER : State.NONE;
      default -> State.NONE;
    };
  }

  /** Only the transaction's own thread can enlist, so until it has, a helper can only read. */
  @Nullable SQLException refusalOfWrites() {
    return phase != Phase.NOT_ENLISTED || isOwner()
        ? null
        : new SQLException(
            "This connection is in use in another thread's JTA transaction, which it has not joined yet, so a write would be stored"
                + " whatever the outcome. Run one statement on that thread first, or borrow a connection on this one",
            "25000");
  }

  private boolean isOwner() {
    return owner == Thread.currentThread().getId();
  }

  private synchronized boolean hasHelped() {
    return helpers != null && helpers.contains(Thread.currentThread().getId());
  }
}
