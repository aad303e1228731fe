package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Counters;
import io.cistern.internal.stats.Health;
import io.cistern.internal.text.Texts;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.KeyStatus;
import io.cistern.mbeans.Percentiles;
import io.cistern.mbeans.PoolStatus;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pool's state, for MBeans and messages. Counts are summed from the slots under the pool's
 * lock, where each connection is either active or idle, so they always add up.
 */
public final class PoolView {
  private static final int MOST_HOLDERS_NAMED = 20;

  private final KeyedPool<?, ?> pool;

  PoolView(KeyedPool<?, ?> pool) {
    this.pool = pool;
  }

  public Health health() {
    return pool.lock.get(this::poolHealth);
  }

  public PoolStatus status() {
    return pool.lock.get(
        () -> {
          Counters tally = pool.tally;
          int active = active(pool.slots);
          tally.sawActive(active);
          int maxTotal = pool.limits.maxTotal;
          return new PoolStatus(
              poolHealth().name(),
              active,
              pool.slots.size() - active,
              pool.dispatcher.waiters(),
              pool.total,
              maxTotal == Integer.MAX_VALUE ? -1 : maxTotal,
              pool.keys.live().size(),
              peakActive(),
              tally.borrowed + borrows(pool.slots),
              tally.created,
              tally.destroyed,
              tally.timeouts,
              pool.statistics.leaks.sum(),
              tally.describeFailure());
        });
  }

  public KeyStatus status(SubPool<?, ?> key) {
    return pool.lock.get(
        () -> {
          Counters tally = key.tally;
          int active = key.active();
          tally.sawActive(active);
          return new KeyStatus(
              key.label(),
              health(key.inOutage, key.slots.length).name(),
              active,
              key.slots.length - active,
              key.waiters.size(),
              tally.peakActive,
              tally.borrowed + borrows(Arrays.asList(key.slots)),
              tally.created,
              tally.destroyed,
              tally.timeouts,
              tally.describeFailure());
        });
  }

  /** Returns the pinned key, or else the one used last. */
  public @Nullable SubPool<?, ?> mainKey() {
    long now = pool.now();
    Optional<? extends SubPool<?, ?>> main =
        pool.lock.get(
            () ->
                pool.keys.live().stream()
                    .max(
                        Comparator.comparingLong(
                            key -> key.pinned ? Long.MAX_VALUE : key.usedAt - now)));
    return main.orElse(null);
  }

  /** Lists the live keys, by label. */
  public List<SubPool<?, ?>> keys() {
    return pool.keys.live().stream()
        .<SubPool<?, ?>>map(key -> key)
        .sorted(Comparator.comparing(SubPool::label))
        .toList();
  }

  /** Lists the connections of a key, or with null of all keys, longest held first. */
  public List<ConnectionInfo> connections(@Nullable SubPool<?, ?> key, boolean withStacks) {
    List<Supplier<ConnectionInfo>> seen =
        pool.lock.get(
            () -> {
              long now = pool.now();
              Collection<? extends Slot<?>> slots =
                  key == null ? pool.slots : Arrays.asList(key.slots);
              return slots.stream().map(slot -> describe(slot, now, withStacks)).toList();
            });
    return seen.stream()
        .map(Supplier::get)
        .sorted(
            Comparator.comparingLong(
                (ConnectionInfo info) -> info.holder().isEmpty() ? 1 : -info.heldMillis()))
        .toList();
  }

  public Map<String, Long> closedByReason() {
    Map<String, Long> closed = new TreeMap<>();
    for (CloseReason reason : CloseReason.values()) {
      closed.put(reason.name(), pool.statistics.closed.getOrDefault(reason, 0L));
    }
    return closed;
  }

  /** Borrows that did not wait are not recorded, and count as zero. */
  public Percentiles waitTime() {
    return pool.statistics.waits.percentiles(status().borrowedCount());
  }

  public Percentiles holdTime() {
    return pool.statistics.holds.percentiles(0);
  }

  public Percentiles connectTime() {
    return pool.statistics.connects.percentiles(0);
  }

  public void resetStatistics() {
    pool.lock.run(
        () -> {
          pool.statistics.reset();
          pool.tally.reset(borrows(pool.slots));
          pool.keys.all().forEach(key -> key.tally.reset(borrows(Arrays.asList(key.slots))));
        });
  }

  String nameOf(SubPool<?, ?> key) {
    return Texts.nameOf(pool.name(), key.label());
  }

  // The caller holds the lock for all that follows.

  /** Says why a key has no connection to lend. */
  String explain(SubPool<?, ?> key) {
    Limits limits = pool.limits;
    int active = active(pool.slots);
    StringBuilder text = new StringBuilder(pool.suspended ? "The pool is suspended. " : "");
    text.append("The pool has ")
        .append(active)
        .append(" active, ")
        .append(pool.slots.size() - active)
        .append(" idle, ")
        .append(pool.total - pool.slots.size())
        .append(" opening or closing and ")
        .append(pool.dispatcher.waiters())
        .append(" waiting");
    if (limits.maxTotal != Integer.MAX_VALUE) {
      text.append(" (maxTotal ").append(limits.maxTotal).append(')');
    }
    if (pool.keys.all().size() > 1 || limits.maxTotalPerKey != Integer.MAX_VALUE) {
      text.append("; the key has ")
          .append(key.active())
          .append(" active and ")
          .append(key.waiters.size())
          .append(" waiting");
    }
    if (limits.maxTotalPerKey != Integer.MAX_VALUE) {
      text.append(" (maxTotalPerKey ").append(limits.maxTotalPerKey).append(')');
    }
    String holders = holders(pool.slots);
    if (!holders.isEmpty()) {
      text.append(". Held by ").append(holders);
    }
    if (key.tally.lastFailure != null) {
      text.append(". Last failure to connect: ").append(key.tally.describeFailure());
    }
    return text.toString();
  }

  /** Names those who have held their connections longest. */
  String holders(Collection<? extends Slot<?>> slots) {
    long now = pool.now();
    List<? extends Slot<?>> borrowed =
        slots.stream().filter(slot -> SlotWord.isBorrowed(slot.observe(now))).toList();
    String named =
        borrowed.stream()
            .sorted(Comparator.comparingLong(slot -> slot.changedBefore - now))
            .limit(MOST_HOLDERS_NAMED)
            .map(slot -> holderOf(slot, now))
            .collect(Collectors.joining(", "));
    int more = borrowed.size() - MOST_HOLDERS_NAMED;
    return more > 0 ? named + " and " + more + " more" : named;
  }

  static String holderOf(Slot<?> slot, long now) {
    Thread holder = slot.holder;
    String who =
        slot.isShared()
            ? "the pool itself"
            : holder == null ? "a thread" : "thread " + Texts.quote(nameOf(holder));
    return who + " for " + TimeUnit.NANOSECONDS.toMillis(now - slot.changedBefore) + " ms";
  }

  /** Virtual threads often have no name. */
  private static String nameOf(Thread thread) {
    return thread.getName().isEmpty() ? "#" + thread.getId() : thread.getName();
  }

  /** Reads a slot now, and leaves the stack and the transaction's text until the lock is free. */
  private static Supplier<ConnectionInfo> describe(Slot<?> slot, long now, boolean withStack) {
    long word = slot.observe(now);
    boolean shared = slot.isShared();
    String state =
        switch (SlotWord.state(word)) {
          case SlotWord.LENT -> shared ? "SHARED" : "BORROWED";
          case SlotWord.RESETTING -> "RESETTING";
          case SlotWord.VALIDATING -> "VALIDATING";
          default -> "IDLE";
        };
    Thread holder = SlotWord.isBorrowed(word) && !shared ? slot.holder : null;
    long heldMillis =
        SlotWord.isBorrowed(word) ? TimeUnit.NANOSECONDS.toMillis(now - slot.changedBefore) : 0;
    Slot.Note note = slot.currentNote();
    return () ->
        new ConnectionInfo(
            slot.id,
            slot.key.label(),
            state,
            TimeUnit.NANOSECONDS.toMillis(now - slot.openedAt),
            holder == null ? "" : nameOf(holder),
            heldMillis,
            note == null ? "" : Objects.toString(note.transaction(), ""),
            holder != null && withStack
                ? Arrays.stream(holder.getStackTrace()).map(PoolView::withoutModule).toList()
                : List.of());
  }

  /** A server puts its class loader's name before each frame, which hides the class in a list. */
  private static String withoutModule(StackTraceElement frame) {
    return new StackTraceElement(
            frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber())
        .toString();
  }

  private int peakActive() {
    pool.slots.forEach(slot -> pool.tally.sawActive(slot.key.tally.peakActive));
    return pool.tally.peakActive;
  }

  private Health poolHealth() {
    return health(
        pool.keys.inOutage() > 0,
        pool.slots.size() + (pool.keys.live().size() - pool.keys.inOutage()));
  }

  private Health health(boolean failing, int whatStillWorks) {
    if (pool.closed || pool.suspended) {
      return pool.closed ? Health.CLOSED : Health.SUSPENDED;
    }
    return !failing ? Health.UP : whatStillWorks > 0 ? Health.DEGRADED : Health.DOWN;
  }

  private static int active(Collection<? extends Slot<?>> slots) {
    return (int) slots.stream().filter(slot -> SlotWord.isBorrowed(slot.word())).count();
  }

  private static long borrows(Collection<? extends Slot<?>> slots) {
    return slots.stream().mapToLong(SlotWord::borrows).sum();
  }
}
