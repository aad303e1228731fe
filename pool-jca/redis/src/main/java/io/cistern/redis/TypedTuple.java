package io.cistern.redis;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A member of a sorted set, with its score. A tuple is as thread-safe as its value, which must not
 * be null.
 */
public record TypedTuple<V>(V value, double score) {
  // These methods are written out, since on Java 17 the generated ones keep the class loader alive.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TypedTuple<?> that
        && Double.compare(score, that.score) == 0
        && value.equals(that.value);
  }

  @Override
  public int hashCode() {
    return Objects.hash(value, score);
  }

  @Override
  public String toString() {
    return value + "=" + score;
  }
}
