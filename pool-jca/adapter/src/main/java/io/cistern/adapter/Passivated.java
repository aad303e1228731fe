package io.cistern.adapter;

import java.io.InvalidObjectException;
import java.io.Serializable;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stands for a link while a bean that holds a factory is passivated. It is good in this JVM, for as
 * long as the pool runs.
 */
record Passivated(UUID id) implements Serializable {
  private static final Map<ServerLink<?>, Passivated> BY_LINK = new ConcurrentHashMap<>();

  /** Keyed by the id, since on JDK 17 a record's own hashCode keeps its class loader alive. */
  private static final Map<UUID, ServerLink<?>> LINKS = new ConcurrentHashMap<>();

  static Passivated of(ServerLink<?> link) {
    Passivated token = BY_LINK.computeIfAbsent(link, key -> new Passivated(UUID.randomUUID()));
    LINKS.put(token.id(), link);
    return token;
  }

  static void forget(PoolHost<?> host) {
    BY_LINK.keySet().removeIf(link -> link.host() == host);
    LINKS.values().removeIf(link -> link.host() == host);
  }

  private Object readResolve() throws InvalidObjectException {
    ServerLink<?> link = LINKS.get(id);
    if (link == null) {
      throw new InvalidObjectException(
          "A Cistern factory cannot outlive its pool or leave its JVM. Look it up again");
    }
    return link;
  }
}
