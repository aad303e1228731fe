package io.cistern.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponse.Status;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PoolReadinessTest {
  private final PoolReadiness check = new PoolReadiness();

  @AfterEach
  void forgetTheChoice() {
    System.clearProperty("cistern.health.pools");
  }

  @Test
  void aFullPoolIsReadyAndTheCheckBorrowsNothing() throws Exception {
    try (CisternDataSource pool = start("orders", "right");
        Connection unused = pool.getConnection()) {
      HealthCheckResponse response = check.call();

      assertThat(response.getStatus()).isEqualTo(Status.UP);
      assertThat(response.getData()).contains(Map.of("orders", "UP"));
      assertThat(
              ManagementFactory.getPlatformMBeanServer()
                  .getAttribute(ObjectNames.pool("orders", 1), "BorrowedCount"))
          .isEqualTo(1L);
    }
  }

  @Test
  void anUnusedPoolWithAWrongPasswordIsNotReadyUnlessOtherPoolsAreChosen() throws Exception {
    try (CisternDataSource pool = start("orders", "right");
        Connection unused = pool.getConnection();
        CisternDataSource unusedPool = start("reports", "wrong")) {
      await().atMost(Duration.ofMinutes(1)).until(() -> check.call().getStatus() == Status.DOWN);
      assertThat(check.call().getData()).contains(Map.of("orders", "UP", "reports", "DOWN"));

      System.setProperty("cistern.health.pools", "orders, later");
      assertThat(check.call().getStatus()).isEqualTo(Status.UP);
      assertThat(check.call().getData()).contains(Map.of("orders", "UP", "later", "NOT_STARTED"));
    }
  }

  private static CisternDataSource start(String name, String password) {
    Properties settings = new Properties();
    settings.putAll(
        Map.of(
            "poolName", name,
            "url", "jdbc:h2:mem:readiness",
            "username", "app",
            "password", password,
            "maxTotal", "1"));
    return new CisternDataSource(settings);
  }
}
