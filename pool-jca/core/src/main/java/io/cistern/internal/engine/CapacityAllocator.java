package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.engine.ConnectBudget.Reach;
import io.cistern.internal.engine.OpenQueues.Entry;
import io.cistern.internal.engine.OpenQueues.Queue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides which key gets each place under the cap.
 *
 * <p>The key with the fewest connections comes first, and among equals the key that has waited
 * longest. Keys that are not known to work also need the consent of their {@link ConnectBudget}. A
 * search passes over only keys that hold places, so the cap bounds its cost.
 */
final class CapacityAllocator<C> {

  /** A key that may start an open, and the places that the open may have. */
  private record Turn<C>(SubPool<?, C> subPool, int rank, long since, Queue<C> queue, Reach reach) {
    @Nullable ConnectBudget budget() {
      return queue.budget;
    }
  }

  private final PoolState<?, C> state;
  private final SubPools<?, C> subPools;
  private final OpenQueues<C> queues;
  private final Opener<?, C> opener;
  private final Rebalancer<C> rebalancer;

  CapacityAllocator(
      PoolState<?, C> state,
      SubPools<?, C> subPools,
      OpenQueues<C> queues,
      Opener<?, C> opener,
      Rebalancer<C> rebalancer) {
    this.state = state;
    this.subPools = subPools;
    this.queues = queues;
    this.opener = opener;
    this.rebalancer = rebalancer;
  }

  /** Files a key that has changed in the queue that it now belongs to, if any. */
  @GuardedBy(HELD)
  void update(SubPool<?, C> subPool, long now) {
    queues.noteWaiters(subPool, now);
    if (subPool.uncoveredWaiters(now) <= 0 || holdsEveryPlace(subPool)) {
      queues.remove(subPool);
    } else if (subPool.backoff.isPausing(now)) {
      queues.fileUntilRetry(subPool);
    } else if (mayOpen(subPool, now)) {
      queues.file(subPool, rebalancer.rank(subPool, now), now);
    } else {
      queues.remove(subPool);
    }
  }

  /** Opens a connection in the place that a close has freed for a key, if the key still waits. */
  @GuardedBy(HELD)
  void useGrantedPlace(SubPool<?, C> subPool, long now) {
    subPool.placeGranted = false;
    if (!subPool.waiters.isEmpty() && state.hasFreePlace()) {
      opener.open(subPool, queues.classOf(subPool, now).budget, true);
    }
  }

  /**
   * Starts the opens that waiters need. Returns false if a key lacks room and may have the next
   * connection that any other key returns.
   */
  @GuardedBy(HELD)
  boolean openForWaiters(long now) {
    for (SubPool<?, C> due = queues.dueForRetry(now); due != null; due = queues.dueForRetry(now)) {
      update(due, now);
    }
    boolean satisfied = true;
    for (boolean started = !queues.isEmpty(); started; ) {
      started = false;
      satisfied = true;
      for (Turn<C> turn : nextTurns(now)) {
        started = start(turn, now);
        if (started) {
          queues.turnTaken(turn.queue());
          update(turn.subPool(), now);
          break;
        }
        if (turn.reach() == Reach.ANY_IDLE) {
          rebalancer.recallShared(turn.subPool(), now);
          satisfied = false;
        }
      }
    }
    for (Queue<C> queue : queues.classes()) {
      if (queue.budget != null && queues.queuedWith(queue) == 0) {
        queue.budget.queueEmptied();
      }
    }
    return satisfied;
  }

  /** Lets the key that is next in line take an idle connection before its owner's waiters do. */
  @GuardedBy(HELD)
  void offerToNextInLine(SubPool<?, C> owner, long now) {
    if (owner.waiters.isEmpty() || queues.isEmpty() || owner.active() == owner.slots.length) {
      return;
    }
    for (Turn<C> turn : nextTurns(now)) {
      if (turn.subPool() == owner) {
        return;
      }
      if (needsRoom(turn.subPool(), now) && take(Arrays.asList(owner.slots), turn, now)) {
        queues.turnTaken(turn.queue());
        update(turn.subPool(), now);
        return;
      }
    }
  }

  /** Whether a key may start another open, if there is a place for the open. */
  @GuardedBy(HELD)
  boolean mayOpen(SubPool<?, C> subPool, long now) {
    Limits limits = state.limits;
    if (subPool.size() + subPool.closing >= limits.maxTotalPerKey && !limits.grows()) {
      return false;
    }
    // An open to a silent server cannot be cancelled, whereas a validation can.
    if (!subPool.pinned && subPool.awaitsValidation(now)) {
      return false;
    }
    int prompt = subPool.promptOpens(now);
    if (subPool.backoff.failures() > 0 && (prompt > 0 || subPool.backoff.isPausing(now))) {
      return false;
    }
    return prompt < Growth.opensAtOnce(subPool, now)
        && (subPool.pinned || subPool.pendingOpens() < ConnectBudget.quarterOf(limits.maxTotal));
  }

  /** Opens the connections that a key's minimum asks for, in places that nobody waits for. */
  @GuardedBy(HELD)
  void fill(SubPool<?, C> subPool, long now) {
    Limits limits = state.limits;
    int missing = subPool.minIdle(limits);
    boolean probe = subPool.pinned && subPool.backoff.failures() > 0;
    // Only a borrower's request repeats a refused login, since repeats can lock the account.
    if ((missing == 0 && subPool.stillToOpenInitially == 0 && !probe)
        || subPool.backoff.cause() == Backoff.Cause.REFUSED
        || state.fastPathClosed
        || !subPool.live
        || subPools.isUnused(subPool, now)) {
      return;
    }
    missing -= subPool.slots.length - subPool.active();
    if (missing > 0 && limits.maxIdle < limits.maxTotal) {
      // A connection that the next tick would close as surplus is not worth opening.
      int othersIdle = state.total() - state.active() - subPool.pendingOpens();
      missing = Math.min(missing, limits.maxIdle - othersIdle);
    }
    // The pinned key keeps trying, so that the end of an outage is seen even if nobody borrows.
    missing = Math.max(missing, Math.max(subPool.stillToOpenInitially, probe ? 1 : 0));
    openInSparePlaces(
        subPool, missing - subPool.promptOpens(now), queues.classOf(subPool, now).budget, now);
  }

  /** Starts an open for a {@link Probe} if there is a spare place, and tells whether it did. */
  @GuardedBy(HELD)
  boolean openForProbe(SubPool<?, C> subPool, boolean beyondBudget, long now) {
    int before = subPool.pendingOpens();
    if (!state.fastPathClosed) {
      openInSparePlaces(subPool, 1, beyondBudget ? null : queues.classOf(subPool, now).budget, now);
    }
    return subPool.pendingOpens() > before;
  }

  @GuardedBy(HELD)
  private void openInSparePlaces(
      SubPool<?, C> subPool, int wanted, @Nullable ConnectBudget budget, long now) {
    Limits limits = state.limits;
    int spare =
        Math.min(
            Math.min(state.serverLimit.capFor(subPool, now), state.share.places()) - state.total(),
            limits.maxTotalPerKey - subPool.size() - subPool.closing);
    for (int missing = Math.min(wanted, spare); missing > 0 && mayOpen(subPool, now); missing--) {
      if (budget != null && !budget.allowsOpenInSparePlace(limits.maxTotal, now)) {
        return;
      }
      opener.open(subPool, budget, false);
    }
  }

  @GuardedBy(HELD)
  private boolean holdsEveryPlace(SubPool<?, C> subPool) {
    return !state.hasFreePlace() && subPool.size() + subPool.closing >= state.total();
  }

  @GuardedBy(HELD)
  private boolean needsRoom(SubPool<?, C> subPool, long now) {
    return !state.serverLimit.hasRoom(subPool, now);
  }

  @GuardedBy(HELD)
  private boolean start(Turn<C> turn, long now) {
    SubPool<?, C> subPool = turn.subPool();
    if (needsRoom(subPool, now)) {
      return rebalancer.takeStalled(subPool, turn.budget(), now) || take(state.slots, turn, now);
    }
    opener.open(subPool, turn.budget(), false);
    return true;
  }

  @GuardedBy(HELD)
  private boolean take(Iterable<Slot<C>> candidates, Turn<C> turn, long now) {
    return rebalancer.takeIdle(candidates, turn.subPool(), turn.budget(), turn.reach(), now);
  }

  /** Returns the next key of each class, the key with the best claim first. */
  @GuardedBy(HELD)
  private List<Turn<C>> nextTurns(long now) {
    List<Turn<C>> turns = new ArrayList<>(2);
    for (Queue<C> queue : queues.classes()) {
      Turn<C> turn = queue.entries.isEmpty() ? null : nextTurn(queue, now);
      if (turn != null) {
        turns.add(turn);
      }
    }
    dropTurnThatYields(turns);
    turns.sort(
        (one, other) ->
            one.rank() != other.rank()
                ? Integer.compare(one.rank(), other.rank())
                : Long.signum(one.since() - other.since()));
    return turns;
  }

  @GuardedBy(HELD)
  private void dropTurnThatYields(List<Turn<C>> turns) {
    for (int i = 0; i < turns.size(); i++) {
      for (int j = 0; j < turns.size(); j++) {
        if (queues.yields(turns.get(i).queue(), turns.get(j).queue())) {
          turns.remove(i);
          return;
        }
      }
    }
  }

  /**
   * Keys that arrive together often share a fate. While opens hang, the keys that came after the
   * latest stall therefore go first, and then the others from the far end of the queue.
   */
  @GuardedBy(HELD)
  private @Nullable Turn<C> nextTurn(Queue<C> queue, long now) {
    if (queue.budget == null || !queue.budget.isHanging()) {
      return firstTurn(queue.entries, now);
    }
    Turn<C> later = firstTurn(queues.arrivedSince(queue, queue.budget.stalledAt()), now);
    return later != null ? later : firstTurn(queue.entries.descendingSet(), now);
  }

  @GuardedBy(HELD)
  private @Nullable Turn<C> firstTurn(Set<Entry<C>> entries, long now) {
    int cap = state.limits.maxTotal;
    for (Entry<C> entry : entries) {
      SubPool<?, C> subPool = entry.subPool();
      boolean free = !needsRoom(subPool, now);
      // A key that has changed is filed again before the lock is released.
      if (subPool.uncoveredWaiters(now) <= 0
          || (!free && (holdsEveryPlace(subPool) || !rebalancer.isDue(subPool, now)))
          || !rebalancer.leavesReserve(subPool, now)) {
        continue;
      }
      // A key's signs of life age while it waits, so its class is decided now.
      Queue<C> queue = queues.classOf(subPool, now);
      ConnectBudget budget = queue.budget;
      Reach reach = Reach.ANY_IDLE;
      if (budget != null && subPool.pendingOpens() > 0) {
        if (!free || !budget.allowsOpenInSparePlace(cap, now)) {
          continue;
        }
        reach = Reach.LONG_IDLE;
      } else if (budget != null) {
        int elsewhere = queues.opensSharedWith(queue, subPool);
        reach =
            budget.reach(
                entry.time(), queues.queuedWith(queue), elsewhere, isCold(subPool), cap, now);
      }
      if (budget != null && queues.isOfRetries(queue) && !budget.allowsRetry(cap)) {
        reach = null;
      }
      if (reach != null) {
        // Beside opens that hang, a further attempt gets only a place that nobody else wants.
        boolean last = budget != null && budget.isHanging() && reach != Reach.ANY_IDLE;
        int rank = last ? Integer.MAX_VALUE : rebalancer.rank(subPool, now);
        return new Turn<>(subPool, rank, entry.time(), queue, reach);
      }
      if (queue == entry.queue()) {
        return null;
      }
      state.changed(subPool);
    }
    return null;
  }

  /** Whether the pool is empty, and no key with a better record than this key could need room. */
  @GuardedBy(HELD)
  private boolean isCold(SubPool<?, C> subPool) {
    return state.slots.isEmpty()
        && (subPool.hasConnected || subPools.live().size() <= subPools.pinned().size());
  }
}
