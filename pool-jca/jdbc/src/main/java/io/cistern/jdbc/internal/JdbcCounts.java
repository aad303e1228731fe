package io.cistern.jdbc.internal;

import io.cistern.internal.management.ConnectorCounts;
import java.util.concurrent.atomic.LongAdder;

/** What only a JDBC pool counts. */
final class JdbcCounts implements ConnectorCounts {
  final LongAdder sessionResets = new LongAdder();
  final LongAdder statementCacheHits = new LongAdder();
  final LongAdder statementCacheMisses = new LongAdder();

  @Override
  public long sessionResets() {
    return sessionResets.sum();
  }

  @Override
  public long statementCacheHits() {
    return statementCacheHits.sum();
  }

  @Override
  public long statementCacheMisses() {
    return statementCacheMisses.sum();
  }

  @Override
  public void reset() {
    sessionResets.reset();
    statementCacheHits.reset();
    statementCacheMisses.reset();
  }
}
