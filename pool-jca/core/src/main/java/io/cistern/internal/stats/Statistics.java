package io.cistern.internal.stats;

import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** The figures that only a whole pool has. A fast borrow or return touches none of them. */
public final class Statistics {

  public final LongAdder leaks = new LongAdder();
  public final Histogram waits = new Histogram();
  public final Histogram holds = new Histogram();
  public final Histogram connects = new Histogram();
  public final StatementRanking statements = new StatementRanking();
  private final AtomicLongArray closes = new AtomicLongArray(CloseReason.values().length);

  @SuppressWarnings("EnumOrdinal") // Counting in an array allocates nothing under the pool's lock.
  public void countClose(CloseReason reason) {
    closes.incrementAndGet(reason.ordinal());
  }

  @SuppressWarnings("EnumOrdinal")
  public long closes(CloseReason reason) {
    return closes.get(reason.ordinal());
  }

  public void reset() {
    leaks.reset();
    statements.reset();
    List.of(waits, holds, connects).forEach(Histogram::reset);
    for (int i = 0; i < closes.length(); i++) {
      closes.set(i, 0);
    }
  }
}
