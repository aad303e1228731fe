package io.cistern.spring.boot;

import io.cistern.spring.boot.internal.TenantHealth;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** Makes Actuator's {@code db} and {@code redis} checks right for a pool with tenants. */
@AutoConfiguration
@ConditionalOnClass(HealthIndicator.class)
public final class CisternHealthAutoConfiguration {
  CisternHealthAutoConfiguration() {}

  @Bean
  static TenantHealth cisternTenantHealth(ListableBeanFactory beans) {
    return new TenantHealth(beans);
  }
}
