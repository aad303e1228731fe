package io.cistern.redis.benchmarks;

import java.nio.charset.StandardCharsets;
import java.util.List;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** With its pool on, without which each pipeline would open a connection. */
final class SpringClient implements Client {
  private static final RedisScript<Long> COUNT = RedisScript.of(SCRIPT, Long.class);

  private final LettuceConnectionFactory factory;
  private final StringRedisTemplate template;

  SpringClient(String host, int port, boolean cluster) {
    this(
        new LettuceConnectionFactory(
            cluster
                ? new RedisClusterConfiguration(List.of(host + ":" + port))
                : new RedisStandaloneConfiguration(host, port),
            LettucePoolingClientConfiguration.defaultConfiguration()));
  }

  SpringClient(LettuceConnectionFactory factory) {
    this.factory = factory;
    factory.afterPropertiesSet();
    template = new StringRedisTemplate(factory);
  }

  @Override
  public String get(String key) {
    return template.opsForValue().get(key);
  }

  @Override
  public void set(String key, String value) {
    template.opsForValue().set(key, value);
  }

  @Override
  public Object list(String key, String value) {
    template.opsForList().rightPush(key, value);
    return template.opsForList().leftPop(key);
  }

  @Override
  public Object setMember(String key, String member) {
    template.opsForSet().add(key, member);
    return template.opsForSet().isMember(key, member);
  }

  @Override
  public Object sortedSet(String key, String member) {
    template.opsForZSet().add(key, member, 1);
    return template.opsForZSet().range(key, 0, 9);
  }

  @Override
  public Object hash(String key, String field, String value) {
    template.opsForHash().put(key, field, value);
    return template.opsForHash().entries(key);
  }

  @Override
  public Object script(String key) {
    return template.execute(COUNT, List.of(key));
  }

  @Override
  public List<?> transaction(String key) {
    RedisCallback<List<Object>> increments =
        redis -> {
          redis.multi();
          redis.stringCommands().incr(key.getBytes(StandardCharsets.UTF_8));
          redis.stringCommands().incr(key.getBytes(StandardCharsets.UTF_8));
          return redis.exec();
        };
    return template.execute(increments);
  }

  @Override
  public List<?> pipeline(String key, int commands) {
    RedisCallback<Object> gets =
        redis -> {
          for (int i = 0; i < commands; i++) {
            redis.stringCommands().get(key.getBytes(StandardCharsets.UTF_8));
          }
          return null;
        };
    return template.executePipelined(gets);
  }

  @Override
  public void close() {
    factory.destroy();
  }
}
