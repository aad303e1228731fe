package io.cistern.ejb;

import java.io.Serializable;

/**
 * A pool's counts at one time in its history. Immutable.
 *
 * @param timeMillis milliseconds since the epoch
 * @param maxTotal negative if there is no cap
 * @param borrowedCount a running total, like {@code timeoutCount}; a reset makes it fall
 */
public record Sample(
    long timeMillis,
    int numActive,
    int numIdle,
    int numWaiters,
    int maxTotal,
    long borrowedCount,
    long timeoutCount)
    implements Serializable {}
