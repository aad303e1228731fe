package io.cistern.adapter.internal.host;

import io.cistern.internal.runtime.PoolRuntime;
import jakarta.inject.Inject;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The hosts whose pools run now. */
final class PoolRegistry {
  private final Set<PoolHost<?>> hosts = ConcurrentHashMap.newKeySet();
  private final PoolRuntime runtime;

  @Inject
  PoolRegistry(PoolRuntime runtime) {
    this.runtime = runtime;
  }

  void add(PoolHost<?> host) {
    hosts.add(host);
  }

  void remove(PoolHost<?> host) {
    hosts.remove(host);
  }

  /**
   * Closes the pools whose factories the server has just removed, without waiting for their
   * watchers. A pool that is about to start may be the replacement, which should get the MBean
   * name.
   */
  void closeRemovedPools() {
    hosts.forEach(host -> host.watcher.closePoolIfJustRemoved());
  }

  void close() {
    // The runtime closes the pools first, so that they wait for their borrowers side by side.
    runtime.close();
    hosts.forEach(PoolHost::closePool);
  }
}
