package io.cistern.redis.internal.config;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the engine pools by: a type of connection, and the tenant if the pool has tenants. */
public record SubPoolKey(@Nullable String tenant, ConnectionType type) {
  @Override
  public String toString() {
    return tenant == null ? type.label() : tenant + "/" + type.label();
  }

  // These methods are written out, since on Java 17 the generated ones keep the class loader alive.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SubPoolKey that
        && type == that.type
        && Objects.equals(tenant, that.tenant);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(tenant) * 31 + type.label().hashCode();
  }
}
