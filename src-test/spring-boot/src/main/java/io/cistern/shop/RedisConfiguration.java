package io.cistern.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Turns the cache on, and ranks the products by the sales that are published. */
@Configuration(proxyBeanMethods = false)
@EnableCaching
class RedisConfiguration {
  static final String SALES = "sales";
  static final String BESTSELLERS = "bestsellers";

  @Bean
  RedisMessageListenerContainer salesListener(
      RedisConnectionFactory factory, StringRedisTemplate redis) {
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setMaxSubscriptionRegistrationWaitingTime(60_000);
    container.addMessageListener(
        (sale, pattern) ->
            redis.opsForZSet().incrementScore(BESTSELLERS, new String(sale.getBody(), UTF_8), 1),
        new ChannelTopic(SALES));
    return container;
  }
}
