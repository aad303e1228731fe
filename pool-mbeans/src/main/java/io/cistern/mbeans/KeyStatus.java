package io.cistern.mbeans;

import java.io.Serializable;

/**
 * One key's counts at one moment. Each has the meaning of its {@link SubPoolMXBean} attribute.
 * Immutable.
 */
public record KeyStatus(
    String key,
    String health,
    int numActive,
    int numIdle,
    int numWaiters,
    int peakActive,
    long borrowedCount,
    long createdCount,
    long destroyedCount,
    long timeoutCount,
    String lastFailure)
    implements Counts, Serializable {}
