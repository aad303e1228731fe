package io.cistern.internal.engine;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** The figures that only a whole pool has. None is touched by a plain borrow or return. */
public final class Statistics {
  public final LongAdder sessionResets = new LongAdder();
  public final LongAdder statementCacheHits = new LongAdder();
  public final LongAdder statementCacheMisses = new LongAdder();
  public final LongAdder failedAfterCommit = new LongAdder();

  final LongAdder leaks = new LongAdder();
  final Histogram waits = new Histogram();
  final Histogram holds = new Histogram();
  final Histogram connects = new Histogram();
  final Map<CloseReason, Long> closed = new ConcurrentHashMap<>();

  Statistics() {}

  void reset() {
    List.of(sessionResets, statementCacheHits, statementCacheMisses, failedAfterCommit, leaks)
        .forEach(LongAdder::reset);
    List.of(waits, holds, connects).forEach(Histogram::reset);
    closed.clear();
  }
}
