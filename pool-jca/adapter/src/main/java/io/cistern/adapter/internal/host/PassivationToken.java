package io.cistern.adapter.internal.host;

import java.io.InvalidObjectException;
import java.io.Serializable;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stands for a {@link PoolLookup} while a bean that holds a connection factory is passivated. A
 * token is valid in this JVM, for as long as the pool runs.
 */
record PassivationToken(UUID id) implements Serializable {
  private static final Map<PoolLookup<?>, PassivationToken> BY_LOOKUP = new ConcurrentHashMap<>();

  /** Keyed by the id, since on JDK 17 a record's own hashCode keeps its class loader alive. */
  private static final Map<UUID, PoolLookup<?>> LOOKUPS = new ConcurrentHashMap<>();

  static PassivationToken of(PoolLookup<?> lookup) {
    PassivationToken token =
        BY_LOOKUP.computeIfAbsent(lookup, key -> new PassivationToken(UUID.randomUUID()));
    LOOKUPS.put(token.id(), lookup);
    return token;
  }

  static void forget(PoolHost<?> host) {
    BY_LOOKUP.keySet().removeIf(lookup -> lookup.host() == host);
    LOOKUPS.values().removeIf(lookup -> lookup.host() == host);
  }

  private Object readResolve() throws InvalidObjectException {
    PoolLookup<?> lookup = LOOKUPS.get(id);
    if (lookup == null) {
      throw new InvalidObjectException(
          "A Cistern factory cannot outlive its pool or leave its JVM. Look it up again");
    }
    return lookup;
  }
}
