package io.cistern.internal.stats;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** The figures that only a whole pool has. None is touched by a plain borrow or return. */
public final class Statistics {

  public final LongAdder leaks = new LongAdder();
  public final Histogram waits = new Histogram();
  public final Histogram holds = new Histogram();
  public final Histogram connects = new Histogram();
  public final Map<CloseReason, Long> closed = new ConcurrentHashMap<>();

  public void reset() {
    leaks.reset();
    List.of(waits, holds, connects).forEach(Histogram::reset);
    closed.clear();
  }
}
