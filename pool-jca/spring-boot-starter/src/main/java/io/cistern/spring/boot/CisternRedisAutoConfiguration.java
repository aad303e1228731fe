package io.cistern.spring.boot;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.spring.boot.internal.ConditionalOnNotExcluded;
import io.cistern.spring.boot.internal.RedisClientCustomizers;
import io.cistern.spring.boot.internal.RedisClientOptions;
import io.cistern.spring.boot.internal.RedisPoolProperties;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import io.lettuce.core.RedisClient;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.data.redis.core.RedisOperations;

/**
 * Puts the application's {@code RedisConnectionFactory} on Cistern's pool, wherever Spring Boot
 * would have made a factory on Lettuce. The pool is a bean too, for Cistern's own template.
 */
@AutoConfiguration(beforeName = CisternRedisAutoConfiguration.REPLACED)
@ConditionalOnClass({DataRedisProperties.class, RedisOperations.class, RedisClient.class})
public final class CisternRedisAutoConfiguration {
  static final String REPLACED =
      "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";

  CisternRedisAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBooleanProperty(
      name = RedisPoolProperties.PREFIX + ".enabled",
      matchIfMissing = true)
  @ConditionalOnProperty(
      name = "spring.data.redis.client-type",
      havingValue = "lettuce",
      matchIfMissing = true)
  @ConditionalOnMissingBean(org.springframework.data.redis.connection.RedisConnectionFactory.class)
  @ConditionalOnNotExcluded(REPLACED)
  static class PoolConfiguration {
    @Bean
    @ConditionalOnMissingBean(RedisConnectionFactory.class)
    CisternRedis cisternRedis(
        ApplicationContext context,
        DataRedisProperties spring,
        DataRedisConnectionDetails details) {
      return new CisternRedis(
          RedisPoolProperties.read(context, spring, details),
          RedisClientOptions.read(context, spring, details));
    }

    @Bean
    CisternRedisConnectionFactory redisConnectionFactory(
        RedisConnectionFactory pool, DataRedisProperties spring, ApplicationContext context) {
      CisternRedisConnectionFactory factory = new CisternRedisConnectionFactory(pool);
      RedisClientCustomizers.apply(context, spring).getReadFrom().ifPresent(factory::setReadFrom);
      if (Threading.VIRTUAL.isActive(context.getEnvironment())) {
        factory.setExecutor(new VirtualThreadTaskExecutor("redis-"));
      }
      return factory;
    }
  }
}
