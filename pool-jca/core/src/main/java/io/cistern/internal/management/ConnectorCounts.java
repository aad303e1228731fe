package io.cistern.internal.management;

import java.util.Map;
import java.util.OptionalInt;

/** The MBean attributes that a pool's kind of connection counts, and the engine does not. */
public interface ConnectorCounts {

  void reset();

  /** A line for {@code explain} about something that costs the pool dearly, or an empty text. */
  default String advice() {
    return "";
  }

  default long sessionResets() {
    return 0;
  }

  default long roundTripsSaved() {
    return 0;
  }

  /** Is empty where each borrowed connection has one handle. */
  default OptionalInt openHandles() {
    return OptionalInt.empty();
  }

  default Map<String, Long> pins() {
    return Map.of();
  }

  default long statementCacheHits() {
    return 0;
  }

  default long statementCacheMisses() {
    return 0;
  }

  default long failedAfterCommit() {
    return 0;
  }
}
