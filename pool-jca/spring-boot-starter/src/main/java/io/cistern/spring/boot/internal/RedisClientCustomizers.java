package io.cistern.spring.boot.internal;

import java.util.Map;
import java.util.function.Function;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration.LettuceClientConfigurationBuilder;

/** Runs the application's {@link LettuceClientConfigurationBuilderCustomizer} beans. */
public final class RedisClientCustomizers {
  private static final Map<String, Function<LettuceClientConfiguration, Object>> UNUSABLE =
      Map.of(
          "useSsl", LettuceClientConfiguration::isUseSsl,
          "clientOptions", LettuceClientConfiguration::getClientOptions,
          "clientResources", LettuceClientConfiguration::getClientResources,
          "redisCredentialsProviderFactory",
              LettuceClientConfiguration::getRedisCredentialsProviderFactory,
          "shutdownTimeout", LettuceClientConfiguration::getShutdownTimeout,
          "shutdownQuietPeriod", LettuceClientConfiguration::getShutdownQuietPeriod);

  private RedisClientCustomizers() {}

  /**
   * Returns the command timeout, the client name and the nodes to read from, as the properties give
   * them and the customizers then change them. Any other change is refused.
   */
  public static LettuceClientConfiguration apply(
      ApplicationContext context, DataRedisProperties spring) {
    LettuceClientConfigurationBuilder builder = LettuceClientConfiguration.builder();
    if (spring.getTimeout() != null) {
      builder.commandTimeout(spring.getTimeout());
    }
    String clientName = spring.getClientName();
    if (clientName != null && !clientName.isBlank()) {
      builder.clientName(clientName);
    }
    String readFrom = spring.getLettuce().getReadFrom();
    if (readFrom != null) {
      builder.readFrom(RedisClientOptions.readFrom(readFrom));
    }
    LettuceClientConfiguration before = builder.build();
    Class<LettuceClientConfigurationBuilderCustomizer> type =
        LettuceClientConfigurationBuilderCustomizer.class;
    context.getBeanProvider(type).orderedStream().forEach(bean -> bean.customize(builder));
    LettuceClientConfiguration after = builder.build();
    UNUSABLE.forEach(
        (option, value) -> {
          if (!value.apply(before).equals(value.apply(after))) {
            throw new UnusablePropertyException(
                "the bean " + String.join(" or ", context.getBeanNamesForType(type)),
                "it sets "
                    + option
                    + " of Spring's own client. Use properties, or a"
                    + " LettuceClientOptionsBuilderCustomizer");
          }
        });
    return after;
  }
}
