package io.cistern.mbeans;

/** The types of notification that a {@link PoolMXBean} sends. Each type is rate-limited. */
public final class Notifications {
  /** A borrow gave up because every connection was in use. */
  public static final String EXHAUSTED = "io.cistern.exhausted";

  /** A connection has been held for too long. */
  public static final String LEAK = "io.cistern.leak";

  /** Connects have begun to fail. */
  public static final String OUTAGE = "io.cistern.outage";

  /** Connects work again. */
  public static final String RECOVERY = "io.cistern.recovery";

  private Notifications() {}
}
