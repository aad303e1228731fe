package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * An open, a validation or a close, which runs on a worker under a time limit. {@link #finished}
 * follows if the work ends in time. Otherwise {@link #overdue} does, and {@link #finishedLate} when
 * the work does end. Each of the three is called again if an {@code Error} stops it.
 */
abstract class IoTask<C> extends NodeList.Node {
  /** The key that the task may give a connection, if any. */
  final @Nullable SubPool<?, C> beneficiary;

  /** The budget that the task counts against, if any. */
  final @Nullable ConnectBudget budget;

  final long startedAt;
  final long timeLimit;

  /** After this time nobody counts on the task any more, though it may still succeed. */
  final long stallTimeout;

  /** After an {@code Error} a task may reach two workers, and only the first may run it. */
  final AtomicBoolean claimed = new AtomicBoolean();

  @GuardedBy(HELD)
  boolean submitted;

  @GuardedBy(HELD)
  boolean seenStalled;

  /** Why the key was cleared after the task began, if it was. */
  @GuardedBy(HELD)
  @Nullable CloseReason outdatedBy;

  IoTask(
      @Nullable SubPool<?, C> beneficiary,
      @Nullable ConnectBudget budget,
      long startedAt,
      long timeLimit,
      long stallTimeout) {
    this.beneficiary = beneficiary;
    this.budget = budget;
    this.startedAt = startedAt;
    this.timeLimit = timeLimit;
    this.stallTimeout = stallTimeout;
  }

  /** Does the I/O, without the lock. */
  abstract void work() throws Exception;

  @GuardedBy(HELD)
  abstract void finished(@Nullable Throwable failure);

  @GuardedBy(HELD)
  abstract void overdue();

  @GuardedBy(HELD)
  void finishedLate() {}

  /** Tidies up after {@link #finishedLate}, without the lock. */
  void cleanUpLate() {}

  /** The slot that the task validates or closes. An open has none. */
  @Nullable Slot<C> slot() {
    return null;
  }

  /** Opens and closes hold a place under the cap. During a validation the slot holds the place. */
  boolean holdsPlace() {
    return true;
  }

  final boolean isOpen() {
    return slot() == null;
  }

  final boolean isStalled(long now) {
    return now - startedAt >= stallTimeout;
  }
}
