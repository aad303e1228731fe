package io.cistern.redis.internal.connection;

import io.lettuce.core.cluster.models.partitions.Partitions;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers whether each tenant's URL led to a cluster, so that the template asks for the right
 * type of connection. Thread-safe.
 */
public final class ClusterTenants {
  private record Finding(boolean cluster, @Nullable Partitions partitions) {}

  private final Map<String, Finding> byTenant = new ConcurrentHashMap<>();
  private volatile boolean latest;

  /** Notes what a connect has found. Past {@code maxKeys} tenants, another tenant is forgotten. */
  public void record(@Nullable String tenant, boolean cluster, int maxKeys) {
    String name = Objects.toString(tenant, "");
    byTenant.compute(
        name,
        (same, known) ->
            known != null && known.cluster() == cluster ? known : new Finding(cluster, null));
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
    return Objects.requireNonNullElse(known(tenant), latest);
  }

  /** Returns null for a tenant that has not connected yet. */
  public @Nullable Boolean known(@Nullable String tenant) {
    Finding finding = byTenant.get(Objects.toString(tenant, ""));
    return finding == null ? null : finding.cluster();
  }

  /** Notes a cluster's topology, which its client keeps current while it has a connection. */
  public void recordPartitions(@Nullable String tenant, Partitions partitions) {
    byTenant.replace(Objects.toString(tenant, ""), new Finding(true, partitions));
  }

  public @Nullable Partitions partitions(@Nullable String tenant) {
    Finding finding = byTenant.get(Objects.toString(tenant, ""));
    return finding == null ? null : finding.partitions();
  }
}
