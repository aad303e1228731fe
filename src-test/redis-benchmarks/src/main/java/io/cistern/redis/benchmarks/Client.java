package io.cistern.redis.benchmarks;

import java.util.List;

/** The work that the benchmarks time, as each library's user would write it. */
interface Client extends AutoCloseable {
  String SCRIPT = "return redis.call('incr', KEYS[1])";

  String get(String key);

  void set(String key, String value);

  /** Pushes onto a list and pops from it. */
  Object list(String key, String value);

  /** Adds to a set and tests for the member. */
  Object setMember(String key, String member);

  /** Adds to a sorted set and reads its first ten. */
  Object sortedSet(String key, String member);

  /** Puts a field and reads the whole hash. */
  Object hash(String key, String field, String value);

  /** Runs {@link #SCRIPT} by its digest. */
  Object script(String key);

  /** Increments twice between MULTI and EXEC. */
  List<?> transaction(String key);

  /** Gets the key so many times in one pipeline. */
  List<?> pipeline(String key, int commands);

  @Override
  void close();

  static Client open(String name, String host, int port, boolean cluster) {
    return switch (name) {
      case "cistern" -> new CisternClient("redis://" + host + ":" + port);
      case "spring" -> new SpringClient(host, port, cluster);
      case "jedis" -> new JedisClient(host, port, cluster);
      default -> throw new IllegalArgumentException("There is no client named " + name);
    };
  }
}
