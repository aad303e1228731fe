package io.cistern.mbeans;

import java.io.Serializable;

/**
 * A distribution of times since the statistics were last reset, accurate to about 6%. Immutable.
 */
public record Percentiles(
    long count,
    double p50Millis,
    double p90Millis,
    double p99Millis,
    double p999Millis,
    double maxMillis)
    implements Serializable {}
