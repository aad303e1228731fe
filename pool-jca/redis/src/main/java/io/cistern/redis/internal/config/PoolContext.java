package io.cistern.redis.internal.config;

import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.lettuce.LettuceOptions;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What every part of one running Redis pool needs. It refers to none of the parts. Thread-safe. */
public final class PoolContext {
  private final String name;
  private final RedisSettings settings;
  private final Endpoints endpoints;
  private final PoolRuntime runtime;
  private final LettuceResources resources;
  private final Consumer<ClientOptions.Builder> baseOptions;
  private final RedisCounts counts = new RedisCounts();
  private final List<Runnable> closeActions = new CopyOnWriteArrayList<>();
  private volatile PoolSettings live;
  private volatile boolean closed;

  /**
   * Loads the classes and tries the files that the settings name.
   *
   * @throws io.cistern.SettingsException if a class or a file cannot be used
   */
  public PoolContext(
      RedisSettings settings,
      ClassLoader loader,
      PoolRuntime runtime,
      LettuceResources resources,
      Consumer<ClientOptions.Builder> baseOptions) {
    this.baseOptions = baseOptions;
    this.settings = settings;
    this.runtime = runtime;
    this.resources = resources;
    name = settings.poolName();
    live = settings;
    endpoints = new Endpoints(settings, loader);
    endpoints.secrets().add(settings.sentinelPassword());
  }

  public String name() {
    return name;
  }

  /** Returns the settings that the pool started with. */
  public RedisSettings settings() {
    return settings;
  }

  /** Returns the settings in force, with the changes that were made while the pool runs. */
  public PoolSettings live() {
    return live;
  }

  public void reconfigure(PoolSettings changed) {
    live = changed;
  }

  public Duration connectTimeout() {
    return Duration.ofMillis(live.connectTimeoutMillis());
  }

  public Endpoints endpoints() {
    return endpoints;
  }

  /** Returns where a tenant connects now, and with which login. This may do I/O. */
  public RedisAddress resolve(@Nullable String tenant) throws Exception {
    return new RedisAddress(endpoints.resolve(tenant), settings, live.connectTimeoutMillis());
  }

  /** Returns a failure in a form that shows no secret, and that may have another type. */
  public Throwable mask(Throwable failure) {
    return endpoints.secrets().mask(failure);
  }

  public RedisCounts counts() {
    return counts;
  }

  public LettuceResources resources() {
    return resources;
  }

  public LettuceOptions options() {
    return new LettuceOptions(baseOptions, tls -> TlsOptions.addStores(settings, tls));
  }

  /** Runs a task that may block. */
  public void onWorker(Runnable task) {
    runtime.execute(
        () -> {
          try {
            task.run();
          } finally {
            resources.leaveThread();
          }
        });
  }

  public void requireRunning() {
    if (closed) {
      throw new RedisConnectionException(Texts.nameOf(name) + " is closed");
    }
  }

  /** Registers an action for the end of the pool. The action may be run twice. */
  public void whenClosed(Runnable action) {
    closeActions.add(action);
  }

  /** Is called when the engine has closed, through its pool or with its runtime. */
  public void close() {
    closed = true;
    closeActions.forEach(Runnable::run);
    endpoints.close();
  }
}
