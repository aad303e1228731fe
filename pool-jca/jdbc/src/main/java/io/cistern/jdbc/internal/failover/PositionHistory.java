package io.cistern.jdbc.internal.failover;

import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One primary's recent positions, which turn a replica's position into a time. A position includes
 * every commit that had returned when the primary was asked for it. So a replica that has reached
 * the position shows all those commits, and no commit needs a round trip for a position of its own.
 *
 * <p>Times are those of {@link System#nanoTime}. The monitor of the {@link HostWatcher} guards it.
 */
final class PositionHistory {
  private static final int MOST_SAMPLES = 1200;

  /** A position, with the first and the last time at which a question led to it. */
  record Sample(ReplicationPosition position, long firstAskedAt, long lastAskedAt) {}

  /**
   * How far a replica has come.
   *
   * @param completeUntil the replica shows every commit that returned before this time. It is empty
   *     if the replica has reached no position that is remembered
   * @param lagNanos for how long, at least, the primary has had something that the replica lacks
   */
  record Progress(OptionalLong completeUntil, long lagNanos) {}

  /** The newest comes first. */
  private final Deque<Sample> samples = new ArrayDeque<>();

  void add(ReplicationPosition position, long askedAt) {
    Sample newest = samples.peekFirst();
    long firstAskedAt = askedAt;
    if (newest != null
        && newest.position().contains(position)
        && position.contains(newest.position())) {
      firstAskedAt = samples.removeFirst().firstAskedAt();
    }
    samples.addFirst(new Sample(position, firstAskedAt, askedAt));
    if (samples.size() > MOST_SAMPLES) {
      // The oldest sample stays, so that the lag of a replica that has stopped keeps growing.
      Sample oldest = samples.removeLast();
      samples.removeLast();
      samples.addLast(oldest);
    }
  }

  /** Forgets a former primary, whose positions say nothing of its successor's. */
  void clear() {
    samples.clear();
  }

  @Nullable Sample newest() {
    return samples.peekFirst();
  }

  /** Returns null if no position of the primary is known. */
  @Nullable Progress progressOf(ReplicationPosition replica, long replicaAskedAt) {
    long lag = 0;
    for (Sample sample : samples) {
      if (replica.contains(sample.position())) {
        return new Progress(OptionalLong.of(sample.lastAskedAt()), lag);
      }
      lag = Math.max(0, replicaAskedAt - sample.firstAskedAt());
    }
    return samples.isEmpty() ? null : new Progress(OptionalLong.empty(), lag);
  }

  /**
   * Returns a time such that any replica which is complete beyond it has reached a position. For a
   * position that the primary has not been seen to have, that time is now.
   */
  long timeOf(ReplicationPosition position, long now) {
    long time = now;
    for (Sample sample : samples) {
      if (!sample.position().contains(position)) {
        break;
      }
      time = sample.firstAskedAt() - 1;
    }
    return time;
  }
}
