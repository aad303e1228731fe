package io.cistern.redis.internal;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the engine pools by: a type of connection, and the tenant if the pool has tenants. */
record RedisKey(@Nullable String tenant, Kind kind) {
  @Override
  public String toString() {
    return tenant == null ? kind.label : tenant + "/" + kind.label;
  }

  // Written out, since on Java 17 a record's generated methods keep its class loader alive.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RedisKey that
        && kind == that.kind
        && Objects.equals(tenant, that.tenant);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(tenant) * 31 + kind.label.hashCode();
  }
}
