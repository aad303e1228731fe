package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.micrometer.CisternMetrics;
import io.cistern.opentelemetry.CisternTelemetry;
import io.cistern.test.Relay;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.testing.junit5.OpenTelemetryExtension;
import java.sql.Connection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each host's role, lag and connections reach Micrometer and OpenTelemetry. */
class HostMetricsTest extends HostsFixture {
  @RegisterExtension static final OpenTelemetryExtension SDK = OpenTelemetryExtension.create();

  private final MeterRegistry registry = new SimpleMeterRegistry();

  HostMetricsTest() {
    super(postgresPair());
  }

  @Test
  void theMetricsFollowTheHosts() throws Exception {
    startOnHosts();
    new CisternMetrics(pool.monitor()).bindTo(registry);
    CisternTelemetry.register(SDK.getOpenTelemetry(), pool.monitor());
    eventually(() -> assertThat(status(secondHost).lagMillis()).isZero());
    pair.stream().existing(Relay.Fault.STALL, Relay.Direction.TO_CLIENT);
    newTable();
    try (Connection unused = pool.getConnection()) {
      eventually(
          () -> {
            assertThat(meter("role", "host", secondHost, "role", "REPLICA")).isEqualTo(1);
            assertThat(meter("role", "host", firstHost, "role", "REPLICA")).isZero();
            assertThat(meter("lag.seconds", "host", secondHost)).isBetween(0.2, 120.0);
            assertThat(point("lag", secondHost)).isBetween(0.2, 120.0);
          });
      for (String name : new String[] {"current", "active"}) {
        assertThat(meter(name, "host", firstHost)).isEqualTo(point(name, firstHost)).isEqualTo(1);
        assertThat(meter(name, "host", secondHost)).isEqualTo(point(name, secondHost)).isZero();
      }
    }
    pool.close();
    assertThat(registry.getMeters()).isEmpty();
  }

  private double meter(String name, String... tags) {
    return registry.get("cistern.hosts." + name).tags(tags).gauge().value();
  }

  private static double point(String name, String host) {
    return SDK.getMetrics().stream()
        .filter(metric -> metric.getName().equals("cistern.hosts." + name))
        .flatMap(metric -> metric.getDoubleGaugeData().getPoints().stream())
        .filter(point -> host.equals(point.getAttributes().get(AttributeKey.stringKey("host"))))
        .mapToDouble(point -> point.getValue())
        .findFirst()
        .orElse(Double.NaN);
  }
}
