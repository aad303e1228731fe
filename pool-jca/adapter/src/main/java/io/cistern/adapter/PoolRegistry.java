package io.cistern.adapter;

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
   * watches. A pool that is about to start may be the replacement, which should get the MBean name.
   */
  void retireReplaced() {
    hosts.forEach(host -> host.watch.retireIfJustRemoved());
  }

  void close() {
    // Through the runtime first, so that the pools wait for their borrowers side by side.
    runtime.close();
    hosts.forEach(PoolHost::retire);
  }
}
