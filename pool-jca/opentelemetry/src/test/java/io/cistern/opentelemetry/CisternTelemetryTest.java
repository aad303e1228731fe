package io.cistern.opentelemetry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.CisternDataSource;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.metrics.data.HistogramPointData;
import io.opentelemetry.sdk.metrics.data.LongPointData;
import io.opentelemetry.sdk.metrics.data.MetricData;
import io.opentelemetry.sdk.metrics.data.PointData;
import io.opentelemetry.sdk.testing.junit5.OpenTelemetryExtension;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CisternTelemetryTest {
  private static final String PREFIX = "db.client.connection.";

  @RegisterExtension static final OpenTelemetryExtension SDK = OpenTelemetryExtension.create();

  @Test
  void theNineMetricsOfTheConventionsFollowThePool() throws SQLException {
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setPoolName("orders");
      pool.setUrl("jdbc:h2:mem:");
      pool.setMaxTotal(1);
      pool.setMaxWaitMillis(0);
      CisternTelemetry.register(SDK.getOpenTelemetry(), pool.monitor());
      pool.getConnection().close();
      pool.getConnection().close();
      try (Connection unused = pool.getConnection()) {
        assertThatThrownBy(pool::getConnection).isInstanceOf(SQLException.class);
        assertThat(collect())
            .containsExactlyInAnyOrder(
                "count idle: 0 {connection}",
                "count used: 1 {connection}",
                "max: 1 {connection}",
                "idle.min: 0 {connection}",
                "idle.max: 1 {connection}",
                "pending_requests: 0 {request}",
                "timeouts: 1 {timeout}",
                "create_time: 1 s",
                "wait_time: 3 s",
                "use_time: 2 s");
      }
      pool.setMaxTotal(-1);
      assertThat(collect())
          .contains("count idle: 1 {connection}")
          .noneMatch(m -> m.contains("max"));
    }
    assertThat(collect()).noneMatch(metric -> metric.startsWith("count"));
  }

  @Test
  void twoRegistrationsOfOnePoolCountOnceUntilBothHaveClosed() throws SQLException {
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setPoolName("orders");
      pool.setUrl("jdbc:h2:mem:");
      pool.setMaxTotal(1);
      CisternTelemetry first = CisternTelemetry.register(SDK.getOpenTelemetry(), pool.monitor());
      CisternTelemetry second =
          CisternTelemetry.register(GlobalOpenTelemetry.get(), pool.monitor());
      pool.getConnection().close();
      assertThat(collect()).contains("max: 1 {connection}", "use_time: 1 s");

      first.close();
      first.close();
      pool.getConnection().close();
      assertThat(collect()).contains("max: 1 {connection}", "use_time: 2 s");

      second.close();
      pool.getConnection().close();
      assertThat(collect()).contains("use_time: 2 s").noneMatch(m -> m.contains("max"));
    }
  }

  /** Gives each point's name, state, value and unit. The value of a histogram is its count. */
  private static List<String> collect() {
    List<String> points = new ArrayList<>();
    for (MetricData metric : SDK.getMetrics()) {
      for (PointData point : metric.getData().getPoints()) {
        assertThat(attribute(point, "pool.name")).isEqualTo("orders");
        long value;
        if (point instanceof HistogramPointData times) {
          assertThat(times.getSum()).as("seconds").isBetween(1e-9, 60.0);
          value = times.getCount();
        } else {
          value = ((LongPointData) point).getValue();
        }
        String name = metric.getName().replace(PREFIX, "") + " " + attribute(point, "state");
        points.add(name.strip() + ": " + value + " " + metric.getUnit());
      }
    }
    return points;
  }

  private static String attribute(PointData point, String name) {
    return Objects.toString(point.getAttributes().get(AttributeKey.stringKey(PREFIX + name)), "");
  }
}
