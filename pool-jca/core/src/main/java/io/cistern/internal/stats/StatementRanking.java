package io.cistern.internal.stats;

import io.cistern.mbeans.StatementInfo;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The statements that have held connections longest in all. Its methods exclude each other.
 *
 * <p>The memory is bounded by the Space-Saving algorithm: a new statement replaces the lightest and
 * inherits its weight, so a stream of one-off texts cannot keep a frequent statement out. The
 * weights only decide who stays, and the times shown are those that were sampled.
 */
public final class StatementRanking {
  private static final int MOST_KEPT = 200;
  private static final int MOST_LISTED = 50;

  private static final class Times {
    long weight;
    long held;
    long running;
    long restingInTransaction;
    long longestRun;
  }

  private final Map<String, Times> bySql = new HashMap<>();

  /**
   * Adds one sample.
   *
   * @param millis the time that the sample stands for
   * @param millisSoFar how long the connection has been running this statement, or resting
   */
  public synchronized void record(
      String sql, long millis, boolean running, boolean inTransaction, long millisSoFar) {
    Times times = bySql.get(sql);
    if (times == null) {
      times = new Times();
      if (bySql.size() == MOST_KEPT) {
        Times lightest = Collections.min(bySql.values(), Comparator.comparingLong(t -> t.weight));
        bySql.values().remove(lightest);
        times.weight = lightest.weight;
      }
      bySql.put(sql, times);
    }
    times.weight += millis;
    times.held += millis;
    if (running) {
      times.running += millis;
      times.longestRun = Math.max(times.longestRun, millisSoFar);
    } else if (inTransaction) {
      times.restingInTransaction += millis;
    }
  }

  public synchronized List<StatementInfo> longestFirst() {
    return bySql.entrySet().stream()
        .map(each -> describe(each.getKey(), each.getValue()))
        .sorted(Comparator.comparingLong(StatementInfo::heldMillis).reversed())
        .limit(MOST_LISTED)
        .toList();
  }

  synchronized void reset() {
    bySql.clear();
  }

  private static StatementInfo describe(String sql, Times times) {
    return new StatementInfo(
        sql, times.held, times.running, times.restingInTransaction, times.longestRun);
  }
}
