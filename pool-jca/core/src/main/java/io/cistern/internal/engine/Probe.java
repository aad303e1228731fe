package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Counters;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether one key's server answers, without borrowing. It has an idle connection
 * validated, and failing that has a connection opened within the caps. The pool's ordinary tasks do
 * that work, so its owner calls {@link #advance} until there is an outcome.
 */
final class Probe<C> {
  /** A firewall may have dropped only the idle connection, so an open follows a silent ping. */
  static final long SLOW_ANSWER = TimeUnit.SECONDS.toNanos(1);

  private static final long RECENT_USE = TimeUnit.SECONDS.toNanos(2);

  enum Purpose {
    /** A health check, which does not repeat a refused login. */
    CHECK,
    CHECK_DESPITE_REFUSAL,
    /** A check that wants an answer of its own, since the borrowers may be waiting in vain. */
    CHECK_DESPITE_USE,
    /** An operator's test, which may also close another key's idle connection to get a place. */
    TEST
  }

  enum Outcome {
    PENDING,
    ANSWERED,
    /** No connection is idle, but borrowers are at work on the key's connections. */
    IN_USE,
    FAILED,
    NO_ROOM
  }

  final SubPool<?, C> subPool;

  private final Connections<C> connections;
  private final CapacityAllocator<C> allocator;
  private final Purpose purpose;
  private final long startedAt;
  private final long answersBefore;
  private final Counters.@Nullable Failure failureBefore;

  @GuardedBy(HELD)
  private boolean validatedOne;

  @GuardedBy(HELD)
  private boolean opened;

  @GuardedBy(HELD)
  private boolean madeRoom;

  @GuardedBy(HELD)
  private Outcome outcome = Outcome.PENDING;

  /** The caller holds the pool's lock. */
  Probe(
      SubPool<?, C> subPool,
      Connections<C> connections,
      CapacityAllocator<C> allocator,
      Purpose purpose) {
    this.subPool = subPool;
    this.connections = connections;
    this.allocator = allocator;
    this.purpose = purpose;
    startedAt = subPool.state.now();
    answersBefore = subPool.answers;
    failureBefore = subPool.counters.lastFailure;
  }

  @GuardedBy(HELD)
  static boolean isInUse(SubPool<?, ?> subPool, long now) {
    for (Slot<?> slot : subPool.slots) {
      if (SlotWord.isBorrowed(slot.observe(now)) && now - slot.usedBefore < RECENT_USE) {
        return true;
      }
    }
    return false;
  }

  @GuardedBy(HELD)
  Outcome advance(long now) {
    if (outcome == Outcome.PENDING) {
      outcome = step(now);
    }
    return outcome;
  }

  @GuardedBy(HELD)
  @SuppressWarnings("ReferenceEquality") // Each failure is a new object, even if it reads the same.
  private Outcome step(long now) {
    if (subPool.answers != answersBefore) {
      return Outcome.ANSWERED;
    }
    boolean validating = isValidating() || validateIdle();
    if (validating && now - startedAt < SLOW_ANSWER) {
      return Outcome.PENDING;
    }
    if (purpose != Purpose.TEST && purpose != Purpose.CHECK_DESPITE_USE && isInUse(subPool, now)) {
      return Outcome.IN_USE;
    }
    boolean refused =
        (purpose == Purpose.CHECK || purpose == Purpose.CHECK_DESPITE_USE)
            && subPool.backoff.cause() == Backoff.Cause.REFUSED;
    if (refused || subPool.counters.lastFailure != failureBefore) {
      return validating ? Outcome.PENDING : Outcome.FAILED;
    }
    if (!opened && !subPool.retired && subPool.promptOpens(now) == 0) {
      subPool.backoff.cutShort(now);
      opened = allocator.openForProbe(subPool, purpose == Purpose.TEST, now);
    }
    return validating || subPool.pendingOpens() > 0 || subPool.closing > 0 || makesRoom()
        ? Outcome.PENDING
        : Outcome.NO_ROOM;
  }

  @GuardedBy(HELD)
  private boolean isValidating() {
    for (Slot<C> slot : subPool.slots) {
      if (SlotWord.state(slot.word()) == SlotWord.VALIDATING) {
        return true;
      }
    }
    return false;
  }

  /** Starts with one connection. If that one was dead, all the others are validated together. */
  @GuardedBy(HELD)
  private boolean validateIdle() {
    boolean started = false;
    for (Slot<C> slot : subPool.slots) {
      if (!started || validatedOne) {
        started |= connections.validateIfIdle(slot);
      }
    }
    validatedOne |= started;
    return started;
  }

  /** Tells whether a place is being freed for an operator's test. */
  @GuardedBy(HELD)
  private boolean makesRoom() {
    PoolState<?, C> state = subPool.state;
    if (purpose != Purpose.TEST || subPool.size() >= state.limits.maxTotalPerKey) {
      return false;
    }
    for (Slot<C> slot : state.slots.copy()) {
      madeRoom = madeRoom || connections.closeIfIdle(slot, CloseReason.REBALANCED);
    }
    return madeRoom && !opened && state.placesHeldByTasks > 0;
  }
}
