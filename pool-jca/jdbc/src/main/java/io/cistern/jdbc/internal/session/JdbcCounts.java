package io.cistern.jdbc.internal.session;

import io.cistern.internal.management.ConnectorCounts;
import java.util.concurrent.atomic.LongAdder;

/** What only a JDBC pool counts. */
public final class JdbcCounts implements ConnectorCounts {
  public final LongAdder sessionResets = new LongAdder();
  public final LongAdder roundTripsSaved = new LongAdder();
  public final LongAdder statementCacheHits = new LongAdder();
  public final LongAdder statementCacheMisses = new LongAdder();
  public final ReplacementLog replacements;

  JdbcCounts(ReplacementLog replacements) {
    this.replacements = replacements;
  }

  @Override
  public String advice() {
    return replacements.advice();
  }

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
    roundTripsSaved.reset();
    statementCacheHits.reset();
    statementCacheMisses.reset();
  }
}
