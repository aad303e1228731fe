package io.cistern.jdbc.internal.dialect;

import java.util.Set;

/**
 * Which of a driver's calls cost a round trip, on the driver's default settings.
 *
 * @param onChange the setters that cost one only if they change the value
 */
public record RoundTrips(Set<Call> always, Set<Call> onChange) {
  /** The calls that the pool can save. */
  public enum Call {
    SET_AUTO_COMMIT,
    SET_READ_ONLY,
    SET_ISOLATION,
    SET_CATALOG,
    SET_SCHEMA,
    GET_READ_ONLY,
    GET_ISOLATION,
    /** A commit or a rollback with no work. */
    END_WITHOUT_WORK
  }

  /** Returns 1 if the call costs a round trip, and otherwise 0. */
  public int of(Call call, boolean changesValue) {
    return always.contains(call) || (changesValue && onChange.contains(call)) ? 1 : 0;
  }
}
