package io.cistern.internal.management;

import io.cistern.MetricsListener;
import io.cistern.PoolMonitor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One pool's metrics listeners that several callers hold together.
 *
 * <ul>
 *   <li>A key is in the map exactly while its listener has a holder.
 *   <li>Listeners start and end under this object's monitor, so a key's old listener has removed
 *       its meters before the next one registers them. No borrower takes that monitor.
 * </ul>
 */
final class SharedListeners {
  private final Map<Object, Shared> byKey = new HashMap<>();

  private record Shared(MetricsListener listener, Set<Object> holders) {}

  synchronized Runnable hold(PoolMonitor pool, Object key, Supplier<MetricsListener> start) {
    Shared shared = byKey.get(key);
    if (shared == null) {
      shared = new Shared(start.get(), new HashSet<>());
      pool.addListener(shared.listener());
      byKey.put(key, shared);
    }
    Object holder = new Object();
    shared.holders().add(holder);
    return () -> release(pool, key, holder);
  }

  private synchronized void release(PoolMonitor pool, Object key, Object holder) {
    Shared shared = byKey.get(key);
    if (shared != null && shared.holders().remove(holder) && shared.holders().isEmpty()) {
      byKey.remove(key);
      pool.removeListener(shared.listener());
      shared.listener().poolClosed();
    }
  }
}
