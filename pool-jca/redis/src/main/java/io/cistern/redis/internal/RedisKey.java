package io.cistern.redis.internal;

import org.jspecify.annotations.Nullable;

/** What the engine pools by: a type of connection, and the tenant if the pool has tenants. */
record RedisKey(@Nullable String tenant, Kind kind) {
  @Override
  public String toString() {
    return tenant == null ? kind.label : tenant + "/" + kind.label;
  }
}
