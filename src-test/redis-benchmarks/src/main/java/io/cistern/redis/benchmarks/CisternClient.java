package io.cistern.redis.benchmarks;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisScript;
import io.cistern.redis.RedisTemplate;
import java.util.List;

@SuppressWarnings("FutureReturnValueIgnored") // The replies come as the result.
final class CisternClient implements Client {
  private static final RedisScript<Long> COUNT = RedisScript.of(SCRIPT, Long.class);

  private final CisternRedis pool = new CisternRedis();
  private final RedisTemplate<String, String> template;

  CisternClient(String url) {
    pool.setUrl(url);
    template = pool.template();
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
    return template.executeTransaction(
        redis -> {
          redis.incr(key);
          redis.incr(key);
        });
  }

  @Override
  public List<?> pipeline(String key, int commands) {
    return template.executePipelined(
        redis -> {
          for (int i = 0; i < commands; i++) {
            redis.get(key);
          }
        });
  }

  @Override
  public void close() {
    pool.close();
  }
}
