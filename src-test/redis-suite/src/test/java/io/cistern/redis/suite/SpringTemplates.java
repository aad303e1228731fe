package io.cistern.redis.suite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.PatternTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** What the tests of Spring Data Redis share. */
final class SpringTemplates {
  private SpringTemplates() {}

  static CisternRedisConnectionFactory started(RedisConnectionFactory pool) {
    CisternRedisConnectionFactory factory = new CisternRedisConnectionFactory(pool);
    factory.start();
    return factory;
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  /** Runs the work on one connection, as a transaction needs. */
  static <T> T inSession(StringRedisTemplate template, Supplier<T> work) {
    return template.execute(
        new SessionCallback<T>() {
          @Override
          public <K, V> T execute(RedisOperations<K, V> same) {
            return work.get();
          }
        });
  }

  /** Starts a container that adds the messages of a channel to a list. */
  static AutoCloseable listen(
      CisternRedisConnectionFactory factory, String channel, List<String> heard) {
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setTaskExecutor(Runnable::run);
    container.setMaxSubscriptionRegistrationWaitingTime(45_000);
    container.addMessageListener(
        (message, pattern) -> heard.add(new String(message.getBody(), UTF_8)),
        new PatternTopic(channel));
    container.afterPropertiesSet();
    container.start();
    return container::destroy;
  }
}
