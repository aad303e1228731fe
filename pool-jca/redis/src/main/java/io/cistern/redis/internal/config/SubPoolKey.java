package io.cistern.redis.internal.config;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the engine pools by: a type of connection, and the tenant if the pool has tenants.
 *
 * @param blocking whether the connections serve the template's blocking commands. The engine shares
 *     places fairly between keys, so a short borrow must not have the key that those commands fill
 */
public record SubPoolKey(@Nullable String tenant, ConnectionType type, boolean blocking) {
  public SubPoolKey(@Nullable String tenant, ConnectionType type) {
    this(tenant, type, false);
  }

  @Override
  public String toString() {
    String label = blocking ? type.label() + "-blocking" : type.label();
    return tenant == null ? label : tenant + "/" + label;
  }

  // These methods are written out, since on Java 17 the generated ones keep the class loader alive.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SubPoolKey that
        && type == that.type
        && blocking == that.blocking
        && Objects.equals(tenant, that.tenant);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(tenant) * 31 + type.label().hashCode() + (blocking ? 1 : 0);
  }
}
