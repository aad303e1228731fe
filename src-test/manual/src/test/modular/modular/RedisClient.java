package modular;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Takes a URL, and prints what a pool for that Redis does. */
public final class RedisClient {
  public static void main(String[] arguments) throws Exception {
    try (CisternRedis pool = new CisternRedis()) {
      pool.setUrl(arguments[0]);
      pool.setPoolName("cache");
      RedisTemplate<String, String> template = pool.template();
      template.opsForValue().set("greeting", "hello");
      try (StatefulRedisConnection<String, String> connection = pool.getConnection()) {
        System.out.println("sync: " + connection.sync().get("greeting"));
        System.out.println("reactive: " + connection.reactive().get("greeting").block());
        System.out.println(
            "reflection: " + connection.getClass().getMethod("isOpen").invoke(connection));
      }
      System.out.println("pipeline: " + template.executePipelined(batch -> batch.get("greeting")));

      CompletableFuture<String> heard = new CompletableFuture<>();
      template.subscribe("channel", (channel, message) -> heard.complete(message));
      template.convertAndSend("channel", "news");
      System.out.println("message: " + heard.get(30, TimeUnit.SECONDS));
      template.opsForValue().set("number", "7");
      RedisSerializer<Integer> json = RedisSerializer.json(Integer.class);
      System.out.println(
          "JSON: " + pool.template(RedisSerializer.string(), json).opsForValue().get("number"));
      Jmx.manage("cache");
    }
  }
}
