package io.cistern.mbeans;

/** The types of notification that a {@link PoolMXBean} sends. Frequent types are rate-limited. */
public final class Notifications {
  /** A borrow gave up because every connection was in use. */
  public static final String EXHAUSTED = "io.cistern.exhausted";

  /** A connection has been held for too long. */
  public static final String LEAK = "io.cistern.leak";

  /** Connects have begun to fail. */
  public static final String OUTAGE = "io.cistern.outage";

  /** Connects work again. */
  public static final String RECOVERY = "io.cistern.recovery";

  /** The pool has gone to another primary, or has moved. */
  public static final String SWITCH = "io.cistern.switch";

  /** More than one of the pool's hosts claims to be the primary. It is repeated each minute. */
  public static final String SEVERAL_PRIMARIES = "io.cistern.severalPrimaries";

  private Notifications() {}
}
