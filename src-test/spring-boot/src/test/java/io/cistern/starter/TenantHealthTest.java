package io.cistern.starter;

import static io.cistern.shop.Servers.REDIS;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.KeyedDataSource;
import io.cistern.redis.CisternRedis;
import io.cistern.spring.boot.CisternDataSourceAutoConfiguration;
import io.cistern.spring.boot.CisternHealthAutoConfiguration;
import io.cistern.spring.boot.CisternRedisAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.health.DataRedisReactiveHealthContributorAutoConfiguration;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.health.DataSourceHealthContributorAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Actuator's checks of pools that cannot connect without a tenant. */
class TenantHealthTest {
  private final ApplicationContextRunner application =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  CisternDataSourceAutoConfiguration.class,
                  CisternRedisAutoConfiguration.class,
                  CisternHealthAutoConfiguration.class,
                  DataSourceAutoConfiguration.class,
                  DataRedisAutoConfiguration.class,
                  DataSourceHealthContributorAutoConfiguration.class,
                  DataRedisReactiveHealthContributorAutoConfiguration.class))
          .withPropertyValues(
              "spring.datasource.url=jdbc:h2:mem:{key}",
              "cistern.redis.url=" + REDIS.url() + "/{key}");

  @Test
  void theDbCheckFollowsThePool() {
    application.run(
        context -> {
          HealthIndicator check = context.getBean("dbHealthContributor", HealthIndicator.class);
          KeyedDataSource pool = context.getBean(KeyedDataSource.class);
          assertThat(check.health().getStatus()).isEqualTo(Status.UP);
          pool.forKey("acme").getConnection().close();
          assertThat(check.health().getDetails()).containsEntry("keys", 1);
          pool.monitor().mbean().suspend();
          assertThat(check.health().getStatus()).isEqualTo(Status.OUT_OF_SERVICE);
        });
  }

  @Test
  void theRedisCheckFollowsThePool() {
    application.run(
        context -> {
          context.getBean(CisternRedis.class).forKey("7").template().opsForValue().get("any");
          Health health =
              context
                  .getBean("redisHealthContributor", ReactiveHealthIndicator.class)
                  .health()
                  .block();
          assertThat(health.getStatus()).isEqualTo(Status.UP);
          assertThat(health.getDetails()).containsEntry("keys", 1);
        });
  }
}
