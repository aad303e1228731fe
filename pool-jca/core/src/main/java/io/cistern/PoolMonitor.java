package io.cistern;

import io.cistern.mbeans.PoolMXBean;

/** What a metrics library needs of one running pool. Thread-safe. */
public interface PoolMonitor {
  /**
   * Returns a name that no other running pool in the JVM has: the {@code poolName}, with {@code #2}
   * and so on after it for further pools of that name.
   */
  String uniqueName();

  /** Returns the pool's MBean, as a plain object. */
  PoolMXBean mbean();

  /**
   * Starts telling a listener. While a pool has a listener, it times each borrow and return; a pool
   * without one does no work for listeners. If the pool has closed, the listener hears that at
   * once.
   */
  void addListener(MetricsListener listener);

  /** Stops telling a listener. Calls that are under way may still reach the listener. */
  void removeListener(MetricsListener listener);
}
