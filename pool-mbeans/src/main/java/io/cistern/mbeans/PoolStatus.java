package io.cistern.mbeans;

import java.io.Serializable;

/**
 * A pool's counts at one moment. Each has the meaning of its {@link PoolMXBean} attribute.
 * Immutable.
 */
public record PoolStatus(
    String health,
    int numActive,
    int numIdle,
    int numWaiters,
    int numTotal,
    int maxTotal,
    int numKeys,
    int peakActive,
    long borrowedCount,
    long createdCount,
    long destroyedCount,
    long timeoutCount,
    long leakCount,
    String lastFailure)
    implements Counts, Serializable {}
