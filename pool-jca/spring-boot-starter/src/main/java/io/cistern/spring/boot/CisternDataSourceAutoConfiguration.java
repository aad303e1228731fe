package io.cistern.spring.boot;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.spring.boot.internal.ConditionalOnNotExcluded;
import io.cistern.spring.boot.internal.JdbcPoolProperties;
import io.cistern.spring.boot.internal.PoolMetadata;
import io.cistern.spring.boot.internal.PropertiesConnectionDetails;
import javax.sql.DataSource;
import javax.sql.XADataSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/**
 * Makes the application's {@code DataSource} Cistern's, wherever Spring Boot would have made a pool
 * of its own choice.
 */
@AutoConfiguration(
    beforeName = CisternDataSourceAutoConfiguration.REPLACED,
    afterName = {
      "org.springframework.boot.jdbc.autoconfigure.JndiDataSourceAutoConfiguration",
      "org.springframework.boot.jdbc.autoconfigure.XADataSourceAutoConfiguration",
      "org.springframework.boot.jdbc.test.autoconfigure.TestDatabaseAutoConfiguration",
      "org.springframework.boot.r2dbc.autoconfigure.R2dbcAutoConfiguration"
    })
@ConditionalOnClass({DataSourceProperties.class, LazyConnectionDataSourceProxy.class})
public final class CisternDataSourceAutoConfiguration {
  static final String REPLACED =
      "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration";

  /**
   * In a slice test this bean puts an embedded database in place of any pool that Spring Boot did
   * not define, even a pool of the test's own database. Such a test keeps Spring Boot's pool.
   */
  static final String TEST_DATABASE_CHOOSER = "nonTestEmbeddedDataSourceBeanFactoryPostProcessor";

  CisternDataSourceAutoConfiguration() {}

  @Bean
  DataSourcePoolMetadataProvider cisternPoolMetadataProvider() {
    return PoolMetadata::of;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBooleanProperty(
      name = JdbcPoolProperties.PREFIX + ".enabled",
      matchIfMissing = true)
  @ConditionalOnProperty(
      name = "spring.datasource.type",
      havingValue = "io.cistern.jdbc.CisternDataSource",
      matchIfMissing = true)
  @ConditionalOnMissingBean(
      value = {DataSource.class, XADataSource.class},
      type = "io.r2dbc.spi.ConnectionFactory",
      name = TEST_DATABASE_CHOOSER)
  @ConditionalOnNotExcluded(REPLACED)
  @EnableConfigurationProperties(DataSourceProperties.class)
  static class PoolConfiguration {
    @Bean
    @ConditionalOnMissingBean
    JdbcConnectionDetails jdbcConnectionDetails(DataSourceProperties properties) {
      return new PropertiesConnectionDetails(properties);
    }

    @Bean
    CisternDataSource dataSource(
        Environment environment, DataSourceProperties properties, JdbcConnectionDetails details) {
      return new CisternDataSource(
          JdbcPoolProperties.read(
              environment,
              properties,
              details instanceof PropertiesConnectionDetails ? null : details));
    }

    @Bean
    @ConditionalOnProperty(name = "spring.datasource.connection-fetch", havingValue = "lazy")
    static LazyFetch cisternLazyFetch() {
      return new LazyFetch();
    }
  }

  /** Spring Boot applies {@code connection-fetch} only to a pool of its own. */
  static final class LazyFetch implements BeanPostProcessor, Ordered {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return name.equals("dataSource") && bean instanceof DataSource pool
          ? new LazyConnectionDataSourceProxy(pool)
          : bean;
    }

    @Override
    public int getOrder() {
      return 0;
    }
  }
}
