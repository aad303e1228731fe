package io.cistern.redis.internal;

import io.cistern.internal.management.ConnectorCounts;
import java.util.concurrent.atomic.LongAdder;

/** What only a Redis pool counts. */
final class RedisCounts implements ConnectorCounts {
  final LongAdder sessionResets = new LongAdder();
  final LongAdder failedAfterCommit = new LongAdder();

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
