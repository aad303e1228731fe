package io.cistern.internal.stats;

/** The state of a pool or a key. The MBeans show its name, since a client may lack this class. */
public enum Health {
  UP,
  /** Connects fail, but some connections or keys still work. */
  DEGRADED,
  DOWN,
  SUSPENDED,
  CLOSED
}
