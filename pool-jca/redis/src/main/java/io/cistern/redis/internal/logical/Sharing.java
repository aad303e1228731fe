package io.cistern.redis.internal.logical;

import io.lettuce.core.ReadFrom;
import org.jspecify.annotations.Nullable;

/**
 * How a logical connection uses the pool.
 *
 * @param shared whether plain commands go over the multiplexed connection
 * @param readFrom the nodes that answer reads, or null for the masters. The multiplexed connection
 *     reads only from masters, so any other choice ends the sharing
 * @param blockingTimesOut whether the command timeout also ends commands that wait at the server
 */
public record Sharing(boolean shared, @Nullable ReadFrom readFrom, boolean blockingTimesOut) {
  public Sharing {
    readFrom = readFrom == ReadFrom.UPSTREAM ? null : readFrom;
    shared &= readFrom == null;
  }
}
