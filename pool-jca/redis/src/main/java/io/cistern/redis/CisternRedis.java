package io.cistern.redis;

import io.cistern.codegen.GenerateBean;
import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.DelegatingFactory;
import io.cistern.redis.internal.LettuceResources;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.RedisSettings;
import io.cistern.redis.internal.Transactions;
import io.lettuce.core.RedisConnectionException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * Cistern's Redis pools without a server. They start at first use; from then on, only the settings
 * that can change live may be set.
 */
@GenerateBean(name = "RedisProperties", settings = RedisSettings.class)
public final class CisternRedis extends RedisProperties
    implements DelegatingFactory, AutoCloseable {
  /** One housekeeper serves all standalone Redis pools. Its threads end with the last pool. */
  private static final PoolRuntime RUNTIME = PoolRuntime.standalone();

  private final LazyStart<Running> running =
      new LazyStart<>(
          this::start,
          () -> new RedisConnectionException(Texts.nameOf(getPoolName()) + " is closed"));

  private record Running(RedisPool pool, LettuceResources resources) {}

  /** Makes a pool to be configured through its setters. */
  public CisternRedis() {}

  /**
   * Makes a pool from settings as they are written in a file.
   *
   * @throws io.cistern.SettingsException if a name or a value cannot be used
   */
  public CisternRedis(Properties settings) {
    load(settings);
    running.get();
  }

  /** Waits a bounded time for borrowed connections, names their holders, and closes everything. */
  @Override
  public void close() {
    Running started = running.close();
    if (started != null) {
      try (LettuceResources unused = started.resources()) {
        started.pool().close();
      }
    }
  }

  @Override
  public String toString() {
    return "CisternRedis[" + getPoolName() + "]";
  }

  @Override
  protected @Nullable Live live() {
    Running started = running.ifStarted();
    return started == null ? null : started.pool().live();
  }

  @Override
  public RedisConnectionFactory delegate() {
    return running.get().pool().factory();
  }

  private Running start() {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    ClassLoader loader = context != null ? context : CisternRedis.class.getClassLoader();
    LettuceResources resources = new LettuceResources(false);
    try {
      return new Running(
          new RedisPool(readConfiguration(), loader, RUNTIME, resources, Transactions.NONE),
          resources);
    } catch (RuntimeException | Error e) {
      resources.close();
      throw e;
    }
  }
}
