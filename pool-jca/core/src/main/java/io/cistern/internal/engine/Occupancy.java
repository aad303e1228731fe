package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.text.Texts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Who has a pool's connections at one moment. It is read under the pool's lock, and put into words
 * later, by any thread.
 */
final class Occupancy {
  private static final int MOST_HOLDERS_NAMED = 20;

  /** The holder of one connection. A lease of the pool's own has no thread name. */
  record Holder(boolean shared, @Nullable String threadName, long heldNanos) {
    @Override
    public String toString() {
      String who =
          shared
              ? "the pool itself"
              : threadName == null ? "a thread" : "thread " + Texts.quote(threadName);
      return who + " for " + TimeUnit.NANOSECONDS.toMillis(heldNanos) + " ms";
    }
  }

  final long readAt;
  final int idle;
  final int openingOrClosing;
  private final List<Holder> holders;

  /** The holders whose connections multiplexing could lend on. */
  private final int resting;

  /** The holders at rest whose connections multiplexing has not lent on. */
  private final int pinned;

  private volatile @Nullable String holdersText;

  private Occupancy(
      long readAt, int idle, int openingOrClosing, List<Holder> holders, int resting, int pinned) {
    this.resting = resting;
    this.pinned = pinned;
    this.readAt = readAt;
    this.idle = idle;
    this.openingOrClosing = openingOrClosing;
    this.holders = holders;
  }

  @GuardedBy(HELD)
  static <C> Occupancy of(PoolState<?, C> state, long now) {
    List<Holder> holders = new ArrayList<>();
    int resting = 0;
    int pinned = 0;
    for (Slot<C> slot : state.slots) {
      if (SlotWord.isBorrowed(slot.observe(now))) {
        holders.add(holderOf(slot, now));
        resting += state.connector.couldBeMultiplexed(slot.connection()) ? 1 : 0;
        pinned += state.connector.restsDespiteMultiplexing(slot.connection()) ? 1 : 0;
      }
    }
    int idle = state.slots.size() - holders.size();
    return new Occupancy(now, idle, state.placesHeldByTasks, holders, resting, pinned);
  }

  @GuardedBy(HELD)
  static Holder holderOf(Slot<?> slot, long now) {
    Thread thread = slot.holder;
    return new Holder(
        slot.isShared(), thread == null ? null : nameOf(thread), now - slot.changedBefore);
  }

  /** Virtual threads often have no name. */
  static String nameOf(Thread thread) {
    return thread.getName().isEmpty() ? "#" + thread.getId() : thread.getName();
  }

  int active() {
    return holders.size();
  }

  /** Names the remedy for a pool that is full of resting holders, or returns an empty text. */
  String advice() {
    if (idle > 0 || 2 * (resting + pinned) <= holders.size()) {
      return "";
    }
    String remedy =
        resting > 0
            ? ", outside any transaction. With multiplexing=true, waiting borrowers would get their connections"
            : ". Multiplexing cannot lend a connection on while a transaction, an open result, session state or the last write pins it; see NumPinnedByReason";
    return (resting + pinned) + " of " + holders.size() + " holders are at rest" + remedy;
  }

  /** Names those who have held their connections longest. */
  String describeHolders() {
    String text = holdersText;
    if (text == null) {
      int more = holders.size() - MOST_HOLDERS_NAMED;
      text =
          holders.stream()
              .sorted(Comparator.comparingLong(Holder::heldNanos).reversed())
              .limit(MOST_HOLDERS_NAMED)
              .map(Holder::toString)
              .collect(Collectors.joining(", ", "", more > 0 ? " and " + more + " more" : ""));
      holdersText = text;
    }
    return text;
  }
}
