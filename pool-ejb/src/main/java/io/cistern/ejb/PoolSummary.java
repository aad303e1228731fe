package io.cistern.ejb;

import io.cistern.mbeans.Percentiles;
import io.cistern.mbeans.PoolStatus;
import java.io.Serializable;
import java.util.Map;

/**
 * One pool at one moment. Each part has the meaning of its {@link io.cistern.mbeans.PoolMXBean}
 * attribute. A summary is a copy that the pool never changes, so threads may share it.
 *
 * @param id the pool's name as its MBean's name has it, such as {@code orders}; a second pool with
 *     that name is {@code orders,instance=2}
 */
public record PoolSummary(
    String id,
    String name,
    String kind,
    String url,
    PoolStatus status,
    Percentiles waitTime,
    Percentiles holdTime,
    Percentiles connectTime,
    Map<String, Long> destroyedByReason,
    long sessionResetCount,
    long statementCacheHits,
    long statementCacheMisses,
    long failedAfterCommitCount)
    implements Serializable {}
