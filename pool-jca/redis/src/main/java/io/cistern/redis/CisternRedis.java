package io.cistern.redis;

import io.cistern.PoolMonitor;
import io.cistern.codegen.GenerateBean;
import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.SettingsBean;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.RedisPool;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.lettuce.LettuceVersions;
import io.cistern.redis.internal.template.Transactions;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Cistern's Redis pool without a server. Thread-safe.
 *
 * <p>The pool starts at the first call of any method of {@link RedisConnectionFactory}. That call
 * throws {@link io.cistern.SettingsException} if the settings cannot be used, and the next call
 * tries again. Once the pool runs, a setter throws the same exception unless its setting can change
 * live.
 */
@GenerateBean(name = "RedisProperties", settings = RedisSettings.class)
public final class CisternRedis extends RedisProperties
    implements RedisConnectionFactory, AutoCloseable {
  /** One housekeeper serves all standalone Redis pools. Its threads end with the last pool. */
  private static final PoolRuntime RUNTIME = PoolRuntime.standalone();

  private final LazyStart<Running> running =
      new LazyStart<>(
          this::start,
          () -> new RedisConnectionException(Texts.nameOf(getPoolName()) + " is closed"));

  private final Consumer<ClientOptions.Builder> baseOptions;

  private record Running(RedisPool pool, LettuceResources resources) {}

  /**
   * Makes a pool that is configured through its setters, and starts nothing yet.
   *
   * @throws IllegalStateException if the class path has a Lettuce before 7.5
   */
  public CisternRedis() {
    LettuceVersions.requireSupported();
    baseOptions = options -> {};
  }

  /**
   * Starts a pool with settings as they are written in a file. This does not wait for a connection.
   *
   * @throws io.cistern.SettingsException if a name or a value cannot be used
   */
  public CisternRedis(Properties settings) {
    this(settings, options -> {});
  }

  /**
   * Starts a pool with those of Lettuce's options that no setting covers, such as TLS managers or
   * the protocol's version.
   *
   * @param baseOptions is called for each of the pool's clients, with a {@code
   *     ClusterClientOptions.Builder} for a cluster's. The pool then overrides the options for
   *     reconnecting, timeouts, sockets, buffers and the refresh of the topology.
   * @throws io.cistern.SettingsException if a name or a value cannot be used
   */
  public CisternRedis(Properties settings, Consumer<ClientOptions.Builder> baseOptions) {
    this.baseOptions = baseOptions;
    LettuceVersions.requireSupported();
    this.settings.load(settings);
    running.get();
  }

  /**
   * Waits up to {@code shutdownWaitMillis} for borrowed connections, logs the holders of those that
   * do not come back, and closes everything. Any thread may call, and closing again does nothing.
   */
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
  SettingsBean.@Nullable Live live() {
    Running started = running.ifStarted();
    return started == null ? null : started.pool().live();
  }

  @Override
  public <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec) {
    return factory().getConnection(codec);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> T getConnection(
      Class<T> type, RedisCodec<?, ?> codec) {
    return factory().getConnection(type, codec);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> CompletableFuture<T> getConnectionAsync(
      Class<T> type, RedisCodec<?, ?> codec) {
    return factory().getConnectionAsync(type, codec);
  }

  @Override
  public RedisClient getRedisClient() {
    return factory().getRedisClient();
  }

  @Override
  public RedisTemplate<String, String> template() {
    return factory().template();
  }

  @Override
  public <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values) {
    return factory().template(keys, values);
  }

  @Override
  public RedisConnectionFactory forKey(String key) {
    return factory().forKey(key);
  }

  @Override
  public PoolMonitor monitor() {
    return factory().monitor();
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    return type.isInstance(this) ? type.cast(this) : factory().unwrap(type);
  }

  private RedisConnectionFactory factory() {
    return running.get().pool().factory();
  }

  private Running start() {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    ClassLoader loader = context != null ? context : CisternRedis.class.getClassLoader();
    LettuceResources resources = new LettuceResources(false);
    try {
      return new Running(
          new RedisPool(
              settings.readConfiguration(),
              loader,
              RUNTIME,
              resources,
              Transactions.NONE,
              baseOptions),
          resources);
    } catch (RuntimeException | Error e) {
      resources.close();
      throw e;
    }
  }
}
