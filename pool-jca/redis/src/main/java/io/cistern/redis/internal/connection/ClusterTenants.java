package io.cistern.redis.internal.connection;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers whether each tenant's URL led to a cluster, so that the template asks for the right
 * type of connection. Thread-safe.
 */
public final class ClusterTenants {
  private final Map<String, Boolean> byTenant = new ConcurrentHashMap<>();
  private volatile boolean latest;

  /** Notes what a connect has found. Past {@code maxKeys} tenants, another tenant is forgotten. */
  public void record(@Nullable String tenant, boolean cluster, int maxKeys) {
    String name = Objects.toString(tenant, "");
    byTenant.put(name, cluster);
    latest = cluster;
    if (byTenant.size() > maxKeys) {
      byTenant.keySet().stream()
          .filter(other -> !other.equals(name))
          .findAny()
          .ifPresent(byTenant::remove);
    }
  }

  /** A tenant that has not connected yet is taken to be like the tenant that connected last. */
  public boolean isCluster(@Nullable String tenant) {
    return byTenant.getOrDefault(Objects.toString(tenant, ""), latest);
  }
}
