package io.cistern.opentelemetry;

import io.cistern.mbeans.HostStatus;
import io.cistern.mbeans.PoolMXBean;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.metrics.BatchCallback;
import io.opentelemetry.api.metrics.Meter;
import io.opentelemetry.api.metrics.ObservableDoubleMeasurement;
import java.util.Collection;

/** The metrics of a pool's hosts, for which the semantic conventions have no names. */
final class HostMetrics {
  private static final String PREFIX = "cistern.hosts.";

  private HostMetrics() {}

  static BatchCallback observe(Meter meter, PoolMXBean pool, Attributes ofPool) {
    ObservableDoubleMeasurement role = gauge(meter, "role", "1", "1 for the host's role");
    ObservableDoubleMeasurement current =
        gauge(meter, "current", "1", "1 for the host that the pool takes for its primary");
    ObservableDoubleMeasurement lag =
        gauge(meter, "lag", "s", "How far a replica is behind the primary");
    ObservableDoubleMeasurement active =
        gauge(meter, "active", "{connection}", "Borrowed connections to the host");
    ObservableDoubleMeasurement idle =
        gauge(meter, "idle", "{connection}", "Other connections to the host");
    ObservableDoubleMeasurement switches =
        meter
            .counterBuilder(PREFIX + "switches")
            .ofDoubles()
            .setUnit("{switch}")
            .setDescription("Switches to another primary, and moves")
            .buildObserver();
    return meter.batchCallback(
        () -> {
          Collection<HostStatus> hosts = pool.getHosts().values();
          if (!hosts.isEmpty()) {
            switches.record((double) pool.getSwitchCount(), ofPool);
          }
          for (HostStatus host : hosts) {
            Attributes ofHost = ofPool.toBuilder().put("host", host.host()).build();
            role.record(1, ofHost.toBuilder().put("role", host.role()).build());
            current.record(host.current() ? 1 : 0, ofHost);
            active.record(host.numActive(), ofHost);
            idle.record(host.numIdle(), ofHost);
            if (host.lagMillis() >= 0) {
              lag.record(host.lagMillis() / 1000.0, ofHost);
            }
          }
        },
        role,
        current,
        lag,
        active,
        idle,
        switches);
  }

  private static ObservableDoubleMeasurement gauge(
      Meter meter, String name, String unit, String description) {
    return meter
        .gaugeBuilder(PREFIX + name)
        .setUnit(unit)
        .setDescription(description)
        .buildObserver();
  }
}
