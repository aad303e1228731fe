package io.cistern.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.redis.test.autoconfigure.DataRedisTest;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** An application's Redis slice tests run on the factory that the application runs on. */
@DataRedisTest
@DirtiesContext
@Tag("shop")
class RedisSliceTest {
  @DynamicPropertySource
  static void servers(DynamicPropertyRegistry registry) {
    Servers.register(registry);
  }

  @Test
  void theTemplateWorks(@Autowired StringRedisTemplate redis) {
    assertThat(redis.opsForValue().increment("slice")).isEqualTo(1);
    assertThat(redis.getConnectionFactory().getClass().getName())
        .startsWith(Servers.withStarter() ? "io.cistern." : "org.springframework.");
  }
}
