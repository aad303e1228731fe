package io.cistern.internal.management;

import static java.util.Objects.requireNonNull;

import io.cistern.MetricsListener;
import io.cistern.PoolMonitor;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.mbeans.PoolMXBean;
import java.util.function.Supplier;

/** Shows a running pool to metrics libraries. */
record Monitor(String uniqueName, PoolMXBean mbean, KeyedPool<?, ?> engine, SharedListeners shared)
    implements PoolMonitor {
  @Override
  public void addListener(MetricsListener listener) {
    engine.addMetricsListener(requireNonNull(listener, "listener"));
  }

  @Override
  public void removeListener(MetricsListener listener) {
    engine.removeMetricsListener(listener);
  }

  @Override
  public Runnable shareListener(Object key, Supplier<MetricsListener> listener) {
    requireNonNull(key, "key");
    // A closed pool's listener would find, and then remove, the meters of the pool's successor.
    return engine.hasEndedMetrics() ? () -> {} : shared.hold(this, key, listener);
  }

  @Override
  public String toString() {
    return "PoolMonitor[" + uniqueName + "]";
  }
}
