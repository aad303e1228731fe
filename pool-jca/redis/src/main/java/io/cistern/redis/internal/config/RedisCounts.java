package io.cistern.redis.internal.config;

import io.cistern.internal.management.ConnectorCounts;
import java.util.concurrent.atomic.LongAdder;

/** What only a Redis pool counts. */
public final class RedisCounts implements ConnectorCounts {
  private final LongAdder sessionResets = new LongAdder();
  private final LongAdder failedAfterCommit = new LongAdder();

  public void countSessionReset() {
    sessionResets.increment();
  }

  public void countFailedAfterCommit() {
    failedAfterCommit.increment();
  }

  @Override
  public long sessionResets() {
    return sessionResets.sum();
  }

  @Override
  public long failedAfterCommit() {
    return failedAfterCommit.sum();
  }

  @Override
  public void reset() {
    sessionResets.reset();
    failedAfterCommit.reset();
  }
}
