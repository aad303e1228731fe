package io.cistern.redis;

import io.cistern.codegen.GenerateBean;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.DelegatingFactory;
import io.cistern.redis.internal.LettuceResources;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.RedisSettings;
import io.cistern.redis.internal.Transactions;
import io.lettuce.core.RedisConnectionException;
import java.util.Properties;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Cistern's Redis pools without a server. They start at first use; from then on, only the settings
 * that can change live may be set.
 */
@GenerateBean(name = "RedisProperties", settings = RedisSettings.class)
public final class CisternRedis extends RedisProperties
    implements DelegatingFactory, AutoCloseable {
  private final ReentrantLock lifecycle = new ReentrantLock();
  private final LettuceResources resources = new LettuceResources(false);
  private volatile @Nullable RedisPool pool;
  private boolean closed;

  /** Makes a pool to be configured through its setters. */
  public CisternRedis() {}

  /**
   * Makes a pool from settings as they are written in a file.
   *
   * @throws io.cistern.SettingsException if a name or a value cannot be used
   */
  public CisternRedis(Properties settings) {
    load(settings);
    start();
  }

  /** Waits a bounded time for borrowed connections, names their holders, and closes everything. */
  @Override
  public void close() {
    lifecycle.lock();
    try (resources) {
      RedisPool running = closed ? null : pool;
      closed = true;
      if (running != null) {
        running.close();
      }
    } finally {
      lifecycle.unlock();
    }
  }

  @Override
  public String toString() {
    return "CisternRedis[" + getPoolName() + "]";
  }

  @Override
  protected @Nullable Live live() {
    RedisPool running = pool;
    return running == null ? null : running.live();
  }

  @Override
  public RedisConnectionFactory delegate() {
    RedisPool running = pool;
    return (running != null ? running : start()).factory();
  }

  private RedisPool start() {
    lifecycle.lock();
    try {
      RedisPool running = pool;
      if (running == null) {
        if (closed) {
          throw new RedisConnectionException(Texts.nameOf(getPoolName()) + " is closed");
        }
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        running =
            new RedisPool(
                readConfiguration(),
                context != null ? context : CisternRedis.class.getClassLoader(),
                PoolRuntime.standalone(),
                resources,
                Transactions.NONE);
        pool = running;
      }
      return running;
    } finally {
      lifecycle.unlock();
    }
  }
}
