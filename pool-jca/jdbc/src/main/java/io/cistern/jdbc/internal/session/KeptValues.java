package io.cistern.jdbc.internal.session;

import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Which values a pool's borrowers use after their statement, in ways that need the connection. Most
 * borrowers drop such values at once, so they pin a handle only once the pool has seen one kept.
 * Any thread may use this class.
 */
public final class KeptValues {
  /** The metadata of a result or of parameters. */
  public static final byte METADATA = 1;

  /** An array that is read as a result set. */
  public static final byte ARRAY = 2;

  private final AtomicInteger seen = new AtomicInteger();

  public void note(byte kind) {
    if (!includesAny(kind)) {
      seen.accumulateAndGet(kind, (known, added) -> known | added);
    }
  }

  public boolean includesAny(int kinds) {
    return (seen.get() & kinds) != 0;
  }

  /** Notes a use that has come too late, and returns its error. */
  public SQLException lost(byte kind) {
    note(kind);
    return new SQLException(
        (kind == ARRAY ? "This array" : "This metadata")
            + " came from another connection, which the pool has lent on. From now on the pool keeps"
            + " the connection of a handle that could ask so",
        "55000");
  }
}
