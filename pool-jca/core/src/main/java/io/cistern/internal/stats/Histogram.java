package io.cistern.internal.stats;

import io.cistern.mbeans.Percentiles;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** Counts durations in buckets that are a sixteenth of a power of two wide. Thread-safe. */
public final class Histogram {
  private static final int PRECISION_BITS = 4;
  private static final int STEPS = 1 << PRECISION_BITS;

  private final AtomicLongArray counts = new AtomicLongArray((Long.SIZE - PRECISION_BITS) * STEPS);

  public void record(long nanos, long weight) {
    long value = Math.max(nanos, 0);
    int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(value) - PRECISION_BITS - 1);
    counts.addAndGet(shift * STEPS + (int) (value >>> shift), weight);
  }

  public void reset() {
    for (int bucket = 0; bucket < counts.length(); bucket++) {
      counts.set(bucket, 0);
    }
  }

  /**
   * Reads the percentiles, counting as zero as many as the recorded times fall short of a total.
   */
  public Percentiles percentiles(long total) {
    long[] seen = IntStream.range(0, counts.length()).mapToLong(counts::get).toArray();
    long recorded = Arrays.stream(seen).sum();
    long count = Math.max(total, recorded);
    seen[0] += count - recorded;
    return new Percentiles(
        count,
        millisAt(seen, count * 0.5),
        millisAt(seen, count * 0.9),
        millisAt(seen, count * 0.99),
        millisAt(seen, count * 0.999),
        millisAt(seen, (double) count));
  }

  private static double millisAt(long[] seen, double rank) {
    int bucket = 0;
    for (long below = seen[0]; below < rank && bucket < seen.length - 1; below += seen[bucket]) {
      bucket++;
    }
    int shift = Math.max(0, bucket / STEPS - 1);
    long middle = ((long) (bucket - shift * STEPS) << shift) + ((1L << shift) >> 1);
    return middle / 1e6;
  }
}
