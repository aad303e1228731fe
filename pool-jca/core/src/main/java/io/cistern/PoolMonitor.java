package io.cistern;

import io.cistern.mbeans.PoolMXBean;
import java.util.function.Supplier;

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

  /**
   * Adds one listener for all callers with equal keys, so that two who report to one registry count
   * nothing twice. Only the first caller's listener is made, and none if the pool has closed. When
   * the last caller has let go, the listener is removed and hears {@link
   * MetricsListener#poolClosed}, even if it has heard that before.
   *
   * @return the action by which this caller lets go; running it again does nothing
   */
  Runnable shareListener(Object key, Supplier<MetricsListener> listener);
}
