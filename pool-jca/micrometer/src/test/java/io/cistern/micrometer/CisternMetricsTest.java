package io.cistern.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.CisternDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CisternMetricsTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();

  @Test
  void metersFollowThePool() throws SQLException {
    try (CisternDataSource pool = pool()) {
      CisternMetrics metrics = new CisternMetrics(pool.monitor());
      metrics.bindTo(registry);
      metrics.bindTo(registry);
      for (int i = 0; i < 20; i++) {
        pool.getConnection().close();
      }
      try (Connection unused = pool.getConnection()) {
        assertThatThrownBy(pool::getConnection).isInstanceOf(SQLException.class);
        assertThat(gauge("active", "jdbc")).isEqualTo(1);
        assertThat(gauge("idle", "jdbc")).isZero();
      }
      pool.setMaxTotal(7);

      assertThat(gauge("idle", "jdbc")).isEqualTo(1);
      assertThat(gauge("max", "jdbc")).isEqualTo(7);
      assertThat(
              registry.timer("cistern.connections.acquire", "pool", "jdbc", "kind", "jdbc").count())
          .isEqualTo(21);
      assertThat(registry.get("cistern.connections.usage").timer().count()).isEqualTo(21);
      assertThat(registry.get("cistern.connections.creation").timer().totalTime(TimeUnit.SECONDS))
          .isBetween(1e-6, 60.0);
      assertThat(registry.get("cistern.connections.timeout").counter().count()).isEqualTo(1);
    }
    assertThat(registry.getMeters()).isEmpty();
  }

  @Test
  void poolsOfOneNameHaveTheirOwnMeters() {
    try (CisternDataSource first = pool();
        CisternDataSource second = pool()) {
      second.setMaxTotal(2);
      new CisternMetrics(first.monitor()).bindTo(registry);
      try (CisternMetrics metrics = new CisternMetrics(second.monitor())) {
        metrics.bindTo(registry);
        assertThat(gauge("max", "jdbc#2")).isEqualTo(2);
      }
      assertThat(registry.get("cistern.connections.max").gauges()).hasSize(1);
      assertThat(gauge("max", "jdbc")).isEqualTo(1);
    }
  }

  @Test
  void twoBindersOfOnePoolCountOnceUntilBothHaveClosed() throws SQLException {
    try (CisternDataSource pool = pool()) {
      CisternMetrics first = new CisternMetrics(pool.monitor());
      CisternMetrics second = new CisternMetrics(pool.monitor());
      first.bindTo(registry);
      second.bindTo(registry);
      pool.getConnection().close();
      assertThat(registry.get("cistern.connections.usage").timer().count()).isEqualTo(1);

      first.close();
      first.close();
      pool.getConnection().close();
      assertThat(registry.get("cistern.connections.usage").timer().count()).isEqualTo(2);

      second.close();
      assertThat(registry.getMeters()).isEmpty();
      first.bindTo(registry);
      pool.getConnection().close();
      assertThat(registry.get("cistern.connections.usage").timer().count()).isEqualTo(1);
    }
  }

  @Test
  void aClosedPoolsBinderLeavesTheMetersOfItsSuccessor() {
    CisternMetrics old;
    try (CisternDataSource pool = pool()) {
      old = new CisternMetrics(pool.monitor(), "orders");
      old.bindTo(registry);
    }
    try (CisternDataSource pool = pool()) {
      new CisternMetrics(pool.monitor(), "orders").bindTo(registry);
      old.close();
      old.bindTo(registry);
      assertThat(gauge("max", "orders")).isEqualTo(1);
    }
  }

  @Test
  void aSecondPoolWithTheSameGivenNameIsRefused() {
    try (CisternDataSource first = pool()) {
      new CisternMetrics(first.monitor(), "orders").bindTo(registry);
      try (CisternDataSource second = pool();
          CisternMetrics refused = new CisternMetrics(second.monitor(), "orders")) {
        assertThatThrownBy(() -> refused.bindTo(registry))
            .hasMessageContainingAll("orders", "its own name");
      }
      assertThat(gauge("max", "orders")).isEqualTo(1);
    }
  }

  @Test
  void bindingToACompositeAndToItsMemberIsRefusedInEitherOrder() throws SQLException {
    MeterRegistry composite = new CompositeMeterRegistry().add(registry);
    for (List<MeterRegistry> order :
        List.of(List.of(composite, registry), List.of(registry, composite))) {
      try (CisternDataSource pool = pool()) {
        CisternMetrics metrics = new CisternMetrics(pool.monitor());
        metrics.bindTo(order.get(0));
        assertThatThrownBy(() -> metrics.bindTo(order.get(1))).hasMessageContaining("composite");
        pool.getConnection().close();
        assertThat(registry.get("cistern.connections.usage").timer().count()).isEqualTo(1);
      }
    }
  }

  private double gauge(String name, String pool) {
    return registry.get("cistern.connections." + name).tag("pool", pool).gauge().value();
  }

  private static CisternDataSource pool() {
    CisternDataSource pool = new CisternDataSource();
    pool.setUrl("jdbc:h2:mem:");
    pool.setMaxTotal(1);
    pool.setWhenExhaustedAction("FAIL");
    return pool;
  }
}
