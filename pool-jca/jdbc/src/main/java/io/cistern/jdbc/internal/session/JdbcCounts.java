package io.cistern.jdbc.internal.session;

import io.cistern.internal.management.ConnectorCounts;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What only a JDBC pool counts. */
public final class JdbcCounts implements ConnectorCounts {
  /** Counts the handles of a pool that multiplexes. */
  public interface HandleCounts {
    int count();

    Map<Pin, Integer> pins();
  }

  /** Null unless the pool multiplexes. */
  public volatile @Nullable HandleCounts handles;

  public final LongAdder sessionResets = new LongAdder();
  public final LongAdder roundTripsSaved = new LongAdder();
  public final LongAdder statementCacheHits = new LongAdder();
  public final LongAdder statementCacheMisses = new LongAdder();
  public final ReplacementLog replacements;

  JdbcCounts(ReplacementLog replacements) {
    this.replacements = replacements;
  }

  @Override
  public String advice() {
    String pinned =
        pins().entrySet().stream()
            .filter(pin -> pin.getValue() > 0)
            .map(pin -> pin.getKey() + " " + pin.getValue())
            .collect(Collectors.joining(", "));
    return pinned.isEmpty()
        ? replacements.advice()
        : ("Pinned by reason: " + pinned + "\n" + replacements.advice()).strip();
  }

  @Override
  public long sessionResets() {
    return sessionResets.sum();
  }

  @Override
  public long roundTripsSaved() {
    return roundTripsSaved.sum();
  }

  @Override
  public OptionalInt openHandles() {
    HandleCounts known = handles;
    return known == null ? OptionalInt.empty() : OptionalInt.of(known.count());
  }

  @Override
  public Map<String, Long> pins() {
    HandleCounts known = handles;
    Map<Pin, Integer> pinned = known == null ? Map.of() : known.pins();
    Map<String, Long> all = new LinkedHashMap<>();
    for (Pin reason : Pin.values()) {
      all.put(reason.name(), (long) pinned.getOrDefault(reason, 0));
    }
    return all;
  }

  @Override
  public long statementCacheHits() {
    return statementCacheHits.sum();
  }

  @Override
  public long statementCacheMisses() {
    return statementCacheMisses.sum();
  }

  @Override
  public void reset() {
    sessionResets.reset();
    roundTripsSaved.reset();
    statementCacheHits.reset();
    statementCacheMisses.reset();
  }
}
