package io.cistern.redis.suite;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.template.Transactions;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** A pool whose transactions the test begins and ends. The servers' suite runs the real thing. */
final class FakeJta implements Transactions, AutoCloseable {
  final String poolName;
  private final LettuceResources resources;
  private final RedisPool pool;
  private Map<Object, Completion> joined;

  FakeJta(String url, String... settings) {
    this(url, new LettuceResources(false), settings);
  }

  FakeJta(String url, LettuceResources resources, String... settings) {
    this.resources = resources;
    Map<String, String> given = new HashMap<>();
    Fixture.properties(url, settings)
        .forEach((name, value) -> given.put((String) name, (String) value));
    poolName = given.get("poolName");
    pool =
        new RedisPool(
            Configuration.read(RedisSettings.class, given),
            getClass().getClassLoader(),
            PoolRuntime.standalone(),
            resources,
            this);
  }

  RedisConnectionFactory factory() {
    return pool.factory();
  }

  void begin() {
    joined = new HashMap<>();
  }

  /** Rolls back as a reaper does, leaving the thread in the transaction. */
  void timeOut() {
    joined.values().forEach(completion -> completion.completed(false));
  }

  void end(boolean committed) {
    joined.values().forEach(completion -> completion.completed(committed));
    joined = null;
  }

  @Override
  public boolean inTransaction() {
    return joined != null;
  }

  @Override
  public Completion join(Object key, Supplier<Completion> first) {
    return joined.computeIfAbsent(key, absent -> first.get());
  }

  @Override
  public void close() {
    pool.close();
    resources.close();
  }
}
