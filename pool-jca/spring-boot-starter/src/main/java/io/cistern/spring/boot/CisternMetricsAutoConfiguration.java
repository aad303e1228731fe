package io.cistern.spring.boot;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.PoolMonitor;
import io.cistern.micrometer.CisternMetrics;
import io.cistern.opentelemetry.CisternTelemetry;
import io.cistern.spring.boot.internal.PoolBeans;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.opentelemetry.api.OpenTelemetry;
import java.lang.System.Logger.Level;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Publishes the metrics of all of Cistern's pools that are beans, to the application's Micrometer
 * registries and to its {@code OpenTelemetry} bean.
 */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "cistern.metrics.enabled", matchIfMissing = true)
public final class CisternMetricsAutoConfiguration {
  CisternMetricsAutoConfiguration() {}

  @Bean
  PoolBeans cisternPoolBeans(ListableBeanFactory beans) {
    return new PoolBeans(beans);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class MicrometerConfiguration {
    @Bean
    MeterBinder cisternMeterBinder(PoolBeans pools) {
      return registry -> pools.publish((pool, name) -> bind(pool, name, registry));
    }

    /** A registry that others use too may have the name already, which must not stop the start. */
    private static Runnable bind(PoolMonitor pool, String preferred, MeterRegistry registry) {
      for (String name : List.of(preferred, pool.uniqueName())) {
        CisternMetrics metrics = new CisternMetrics(pool, name);
        try {
          metrics.bindTo(registry);
          return metrics::close;
        } catch (IllegalStateException taken) {
          LOG.log(Level.DEBUG, taken::getMessage);
        }
      }
      // The unique name is taken only if the pool itself is bound, as through a composite registry.
      return () -> {};
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(OpenTelemetry.class)
  static class OpenTelemetryConfiguration {
    @Bean
    SmartInitializingSingleton cisternTelemetry(
        PoolBeans pools, ObjectProvider<OpenTelemetry> openTelemetry) {
      return () ->
          openTelemetry.ifUnique(
              telemetry ->
                  pools.publish(
                      (pool, name) -> CisternTelemetry.register(telemetry, pool, name)::close));
    }
  }
}
