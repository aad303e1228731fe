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
   * A new factory right after the server dropped another's managed connections is that one's
   * replacement. The old pool goes at once, so that the new one gets its MBean name.
   */
  void retireReplaced() {
    hosts.stream().filter(PoolHost::wasJustDropped).forEach(PoolHost::retire);
  }

  void close() {
    // Through the runtime first, so that the pools wait for their borrowers side by side.
    runtime.close();
    hosts.forEach(PoolHost::retire);
  }
}
