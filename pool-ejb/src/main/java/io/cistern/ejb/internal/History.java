package io.cistern.ejb.internal;

import io.cistern.ejb.Sample;
import io.cistern.mbeans.PoolStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The latest samples of each pool that is running. Its methods exclude each other. */
final class History {
  static final int MOST_SAMPLES = 450;

  private final Map<String, Deque<Sample>> byPool = new HashMap<>();

  /** Adds a sample for each of these pools, and forgets all other pools. */
  synchronized void add(long timeMillis, Map<String, PoolStatus> pools) {
    byPool.keySet().retainAll(pools.keySet());
    pools.forEach(
        (id, status) -> {
          Deque<Sample> samples = byPool.computeIfAbsent(id, unused -> new ArrayDeque<>());
          if (samples.size() == MOST_SAMPLES) {
            samples.removeFirst();
          }
          samples.addLast(
              new Sample(
                  timeMillis,
                  status.numActive(),
                  status.numIdle(),
                  status.numWaiters(),
                  status.maxTotal(),
                  status.borrowedCount(),
                  status.timeoutCount()));
        });
  }

  synchronized List<Sample> of(String pool) {
    Deque<Sample> samples = byPool.get(pool);
    return samples == null ? List.of() : List.copyOf(samples);
  }
}
