package io.cistern.redis.benchmarks;

import java.util.List;
import java.util.function.Function;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.commands.JedisCommands;

/** JedisPool or, for a cluster, Jedis's cluster client with its pool for each node. */
@SuppressWarnings("deprecation") // JedisPool is still what most applications use.
final class JedisClient implements Client {
  private final JedisPool pool;
  private final RedisClusterClient nodes;
  private final String digest;

  JedisClient(String host, int port, boolean cluster) {
    pool = new JedisPool(host, port);
    nodes = cluster ? RedisClusterClient.create(new HostAndPort(host, port)) : null;
    try (Jedis jedis = pool.getResource()) {
      digest = jedis.scriptLoad(SCRIPT);
    }
  }

  /** A borrow for each command, as a template makes. */
  private <T> T run(Function<JedisCommands, T> command) {
    if (nodes != null) {
      return command.apply(nodes);
    }
    try (Jedis jedis = pool.getResource()) {
      return command.apply(jedis);
    }
  }

  @Override
  public String get(String key) {
    return run(redis -> redis.get(key));
  }

  @Override
  public void set(String key, String value) {
    run(redis -> redis.set(key, value));
  }

  @Override
  public Object list(String key, String value) {
    run(redis -> redis.rpush(key, value));
    return run(redis -> redis.lpop(key));
  }

  @Override
  public Object setMember(String key, String member) {
    run(redis -> redis.sadd(key, member));
    return run(redis -> redis.sismember(key, member));
  }

  @Override
  public Object sortedSet(String key, String member) {
    run(redis -> redis.zadd(key, 1, member));
    return run(redis -> redis.zrange(key, 0, 9));
  }

  @Override
  public Object hash(String key, String field, String value) {
    run(redis -> redis.hset(key, field, value));
    return run(redis -> redis.hgetAll(key));
  }

  @Override
  public Object script(String key) {
    return run(redis -> redis.evalsha(digest, 1, key));
  }

  @Override
  public List<?> transaction(String key) {
    try (Jedis jedis = pool.getResource();
        Transaction transaction = jedis.multi()) {
      transaction.incr(key);
      transaction.incr(key);
      return transaction.exec();
    }
  }

  @Override
  public List<?> pipeline(String key, int commands) {
    try (Jedis jedis = pool.getResource()) {
      Pipeline pipeline = jedis.pipelined();
      for (int i = 0; i < commands; i++) {
        pipeline.get(key);
      }
      return pipeline.syncAndReturnAll();
    }
  }

  @Override
  public void close() {
    pool.close();
    if (nodes != null) {
      nodes.close();
    }
  }
}
