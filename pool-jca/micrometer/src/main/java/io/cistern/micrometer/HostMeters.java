package io.cistern.micrometer;

import io.cistern.mbeans.HostStatus;
import io.cistern.mbeans.PoolMXBean;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/** The meters of a pool's hosts, which a live move can add and remove. Thread-safe. */
final class HostMeters {
  private static final String PREFIX = "cistern.hosts.";

  private final MeterRegistry registry;
  private final PoolMXBean pool;
  private final Tags tags;
  private final List<Meter> meters = new ArrayList<>();
  private Set<String> hosts = Set.of();
  private boolean closed;

  HostMeters(MeterRegistry registry, PoolMXBean pool, Tags tags) {
    this.registry = registry;
    this.pool = pool;
    this.tags = tags;
  }

  /** Replaces the meters if the pool has other hosts than at the last call. */
  synchronized void update() {
    Set<String> present = pool.getHosts().keySet();
    if (closed || present.equals(hosts)) {
      return;
    }
    removeAll();
    hosts = present;
    if (!hosts.isEmpty()) {
      meters.add(
          FunctionCounter.builder(PREFIX + "switches", pool, PoolMXBean::getSwitchCount)
              .description("Switches to another primary, and moves")
              .tags(tags)
              .register(registry));
    }
    for (String host : hosts) {
      for (String role : HostStatus.ROLES) {
        gauge(
            "role",
            "1 for the host's role",
            host,
            Tags.of("role", role),
            status -> status.role().equals(role) ? 1 : 0);
      }
      gauge(
          "current",
          "1 for the host that the pool takes for its primary",
          host,
          Tags.empty(),
          status -> status.current() ? 1 : 0);
      gauge(
          "lag.seconds",
          "How far a replica is behind the primary",
          host,
          Tags.empty(),
          status -> status.lagMillis() < 0 ? Double.NaN : status.lagMillis() / 1000.0);
      gauge(
          "active", "Borrowed connections to the host", host, Tags.empty(), HostStatus::numActive);
      gauge("idle", "Other connections to the host", host, Tags.empty(), HostStatus::numIdle);
    }
  }

  synchronized void close() {
    closed = true;
    removeAll();
  }

  private void removeAll() {
    meters.forEach(registry::remove);
    meters.clear();
  }

  private void gauge(
      String name, String description, String host, Tags more, ToDoubleFunction<HostStatus> value) {
    ToDoubleFunction<PoolMXBean> read =
        bean -> {
          HostStatus status = bean.getHosts().get(host);
          return status == null ? Double.NaN : value.applyAsDouble(status);
        };
    meters.add(
        Gauge.builder(PREFIX + name, pool, read)
            .description(description)
            .tags(tags.and(more).and("host", host))
            .strongReference(true)
            .register(registry));
  }
}
