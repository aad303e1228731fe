package io.cistern.redis.internal.config;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A tenant and the URL that it resolved to. The URL may hold a password, so it is never shown. */
public record TenantUrl(@Nullable String tenant, String url) {
  @Override
  public String toString() {
    return String.valueOf(tenant);
  }

  // These methods are written out, since on Java 17 the generated ones keep the class loader alive.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TenantUrl that
        && url.equals(that.url)
        && Objects.equals(tenant, that.tenant);
  }

  @Override
  public int hashCode() {
    return Objects.hash(tenant, url);
  }
}
