package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.stats.Health;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.KeyStatus;
import io.cistern.mbeans.Percentiles;
import io.cistern.mbeans.PoolStatus;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pool's state, for MBeans. Counts are summed from the slots under the pool's lock, where
 * each connection is either active or idle, so the counts always add up.
 */
public final class PoolView {
  /** How long a full server's refusal lowers the health, unless a connect succeeds earlier. */
  private static final long SERVER_FULL_DEGRADES_FOR = TimeUnit.SECONDS.toNanos(10);

  private static final long SERVER_FULL_SHOWN_FOR = TimeUnit.MINUTES.toNanos(5);

  private final PoolState<?, ?> state;
  private final SubPools<?, ?> subPools;

  PoolView(PoolState<?, ?> state, SubPools<?, ?> subPools) {
    this.state = state;
    this.subPools = subPools;
  }

  @SuppressWarnings("GuardedBy")
  public Health health() {
    return state.lock.get(this::poolHealth);
  }

  @SuppressWarnings("GuardedBy")
  public PoolStatus status() {
    return state.lock.get(this::poolStatus);
  }

  @SuppressWarnings("GuardedBy")
  public KeyStatus status(SubPool<?, ?> subPool) {
    return state.lock.get(() -> keyStatus(subPool));
  }

  /** How many connections the pool had when the server lately refused one more, if it did. */
  @SuppressWarnings("GuardedBy")
  public OptionalInt serverLimit() {
    return state.lock.get(this::recentServerLimit);
  }

  /** Names the remedy if the pool is full of resting holders, or returns an empty text. */
  @SuppressWarnings("GuardedBy")
  public String restingHoldersAdvice() {
    return state.lock.get(
        () -> state.hasFreePlace() ? "" : Occupancy.of(state, state.now()).advice());
  }

  /** Returns the sub-pool of the pinned key if it has a login, or else the one used last. */
  @SuppressWarnings("GuardedBy")
  public Optional<SubPool<?, ?>> mainSubPool() {
    return state.lock.get(this::findMain);
  }

  /** Lists the sub-pools of the live keys, by label. */
  public List<SubPool<?, ?>> subPools() {
    return subPools.live().stream()
        .<SubPool<?, ?>>map(subPool -> subPool)
        .sorted(Comparator.comparing(SubPool::label))
        .toList();
  }

  /** Lists the connections of a key, or with null of all keys, longest held first. */
  public List<ConnectionInfo> connections(@Nullable SubPool<?, ?> subPool, boolean withStacks) {
    return readConnections(subPool, withStacks).stream()
        .map(Supplier::get)
        .sorted(
            Comparator.comparingLong(
                (ConnectionInfo info) -> info.holder().isEmpty() ? 1 : -info.heldMillis()))
        .toList();
  }

  public Map<String, Long> closedByReason() {
    Map<String, Long> closed = new TreeMap<>();
    for (CloseReason reason : CloseReason.values()) {
      closed.put(reason.name(), state.statistics.closes(reason));
    }
    return closed;
  }

  /** Borrows that did not wait are not recorded, and count as zero. */
  public Percentiles waitTime() {
    return state.statistics.waits.percentiles(status().borrowedCount());
  }

  public Percentiles holdTime() {
    return state.statistics.holds.percentiles(0);
  }

  public Percentiles connectTime() {
    return state.statistics.connects.percentiles(0);
  }

  @SuppressWarnings("GuardedBy")
  public void resetStatistics() {
    state.lock.run(this::resetCounters);
  }

  @SuppressWarnings("GuardedBy")
  private List<Supplier<ConnectionInfo>> readConnections(
      @Nullable SubPool<?, ?> subPool, boolean withStacks) {
    return state.lock.get(() -> describeAll(subPool, withStacks));
  }

  @GuardedBy(HELD)
  private PoolStatus poolStatus() {
    Counters counters = state.counters;
    int active = state.active();
    counters.sawActive(active);
    for (Slot<?> slot : state.slots) {
      counters.sawActive(slot.subPool.peakActive);
    }
    int maxTotal = state.limits.maxTotal;
    return new PoolStatus(
        poolHealth().name(),
        active,
        state.slots.size() - active,
        state.waiters,
        state.total(),
        maxTotal == Integer.MAX_VALUE ? -1 : maxTotal,
        subPools.live().size(),
        counters.peakActive,
        counters.borrowed + borrows(state.slots),
        counters.created,
        counters.destroyed,
        counters.timeouts,
        state.statistics.leaks.sum(),
        Objects.toString(counters.lastFailure, ""));
  }

  @GuardedBy(HELD)
  private KeyStatus keyStatus(SubPool<?, ?> subPool) {
    Counters counters = subPool.counters;
    int active = subPool.active();
    subPool.sawActive(active);
    return new KeyStatus(
        subPool.label(),
        health(subPool.inOutage, subPool.slots.length).name(),
        active,
        subPool.slots.length - active,
        subPool.waiters.size(),
        subPool.peakActive,
        counters.borrowed + borrows(Arrays.asList(subPool.slots)),
        counters.created,
        counters.destroyed,
        counters.timeouts,
        Objects.toString(counters.lastFailure, ""));
  }

  @GuardedBy(HELD)
  private OptionalInt recentServerLimit() {
    int limit = state.connectionsAtServerFull;
    return limit >= state.slots.size() && state.now() - state.serverFullAt < SERVER_FULL_SHOWN_FOR
        ? OptionalInt.of(limit)
        : OptionalInt.empty();
  }

  @GuardedBy(HELD)
  private Optional<SubPool<?, ?>> findMain() {
    SubPool<?, ?> main = null;
    for (SubPool<?, ?> subPool : subPools.live()) {
      if (subPool.pinned && !subPool.mayLackLogin(state.now())) {
        return Optional.of(subPool);
      }
      if (main == null || main.pinned || (!subPool.pinned && subPool.usedAt - main.usedAt > 0)) {
        main = subPool;
      }
    }
    return Optional.ofNullable(main);
  }

  @GuardedBy(HELD)
  private void resetCounters() {
    state.statistics.reset();
    state.counters.reset(borrows(state.slots));
    for (SubPool<?, ?> subPool : subPools.all()) {
      subPool.counters.reset(borrows(Arrays.asList(subPool.slots)));
      subPool.peakActive = 0;
    }
  }

  @GuardedBy(HELD)
  private List<Supplier<ConnectionInfo>> describeAll(
      @Nullable SubPool<?, ?> subPool, boolean withStacks) {
    long now = state.now();
    Iterable<? extends Slot<?>> slots =
        subPool == null ? state.slots : Arrays.asList(subPool.slots);
    List<Supplier<ConnectionInfo>> seen = new ArrayList<>();
    for (Slot<?> slot : slots) {
      seen.add(describe(slot, now, withStacks));
    }
    return seen;
  }

  /** Reads a slot now, and leaves the stack and the transaction's text until the lock is free. */
  @GuardedBy(HELD)
  private static Supplier<ConnectionInfo> describe(Slot<?> slot, long now, boolean withStack) {
    long word = slot.observe(now);
    boolean shared = slot.isShared();
    String slotState =
        switch (SlotWord.state(word)) {
          case SlotWord.LENT -> shared ? "SHARED" : "BORROWED";
          case SlotWord.RESETTING -> "RESETTING";
          case SlotWord.VALIDATING -> "VALIDATING";
          default -> "IDLE";
        };
    Thread holder = SlotWord.isBorrowed(word) && !shared ? slot.holder : null;
    long heldMillis =
        SlotWord.isBorrowed(word) ? TimeUnit.NANOSECONDS.toMillis(now - slot.changedBefore) : 0;
    Slot.LeaseInfo info = slot.currentLeaseInfo();
    Activity activity = ActivitySampler.look(slot, now);
    Activity ofHolder = holder == null ? null : activity;
    long activityMillis = TimeUnit.NANOSECONDS.toMillis(now - slot.activitySince);
    Throwable borrowedAt = holder == null ? null : slot.borrowedAt;
    return () ->
        new ConnectionInfo(
            slot.id,
            slot.subPool.label(),
            slotState,
            TimeUnit.NANOSECONDS.toMillis(now - slot.openedAt),
            holder == null ? "" : Occupancy.nameOf(holder),
            heldMillis,
            info == null ? "" : Objects.toString(info.transaction(), ""),
            holder != null && withStack ? frames(holder.getStackTrace()) : List.of(),
            SlotWord.leaseNumber(word),
            ofHolder == null ? "" : ofHolder.stateName(),
            ofHolder == null ? 0 : Math.min(activityMillis, heldMillis),
            ofHolder == null ? "" : ActivitySampler.shownSql(slot, ofHolder),
            activity == null ? "" : Objects.toString(activity.sessionId(), ""),
            borrowedAt != null && withStack ? frames(borrowedAt.getStackTrace()) : List.of());
  }

  /** Leaves out the engine's frames at the top of a borrow's stack, which are always the same. */
  private static List<String> frames(StackTraceElement[] stack) {
    return Arrays.stream(stack)
        .map(PoolView::withoutModule)
        .dropWhile(frame -> frame.startsWith(PoolView.class.getPackageName()))
        .toList();
  }

  /** A server puts its class loader's name before each frame, which hides the class in a list. */
  private static String withoutModule(StackTraceElement frame) {
    return new StackTraceElement(
            frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber())
        .toString();
  }

  @GuardedBy(HELD)
  private Health poolHealth() {
    boolean serverFull =
        state.serverStillFull && state.now() - state.serverFullAt < SERVER_FULL_DEGRADES_FOR;
    return health(
        subPools.inOutage() > 0
            || serverFull
            || (subPools.live().isEmpty() && state.reachability.failingNewKey(state.now()) != null),
        state.slots.size() + (subPools.live().size() - subPools.inOutage()));
  }

  @GuardedBy(HELD)
  private Health health(boolean failing, int whatStillWorks) {
    if (state.closed || state.suspended) {
      return state.closed ? Health.CLOSED : Health.SUSPENDED;
    }
    if (state.reachability.down) {
      return Health.DOWN;
    }
    return !failing ? Health.UP : whatStillWorks > 0 ? Health.DEGRADED : Health.DOWN;
  }

  private static long borrows(Iterable<? extends Slot<?>> slots) {
    long borrows = 0;
    for (Slot<?> slot : slots) {
      borrows += slot.borrows();
    }
    return borrows;
  }
}
