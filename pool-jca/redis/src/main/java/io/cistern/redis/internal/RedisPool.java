package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.KeyScope;
import io.cistern.internal.management.ManagedPool;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.SettingsBean;
import io.cistern.internal.stats.CloseReason;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.config.RedisUrls;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.connection.ClusterTenants;
import io.cistern.redis.internal.connection.ConnectionSource;
import io.cistern.redis.internal.connection.LongLeasePermits;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.logical.LogicalServices;
import io.cistern.redis.internal.multiplex.AsyncSender;
import io.cistern.redis.internal.multiplex.Multiplexer;
import io.cistern.redis.internal.pubsub.Subscribers;
import io.cistern.redis.internal.template.TemplateServices;
import io.cistern.redis.internal.template.Transactions;
import io.cistern.redis.internal.topology.RedisConnector;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.StringCodec;
import java.util.function.Consumer;

/** A running Redis pool. It puts the parts together, and is all that a host needs of them. */
public final class RedisPool implements AutoCloseable {
  private final PoolContext context;
  private final ManagedPool<SubPoolKey, PooledRedisConnection> managed;
  private final Multiplexer multiplexer;
  private final TenantFactory factory;

  /** Starts a pool with no options of Lettuce's but those that follow from the settings. */
  public RedisPool(
      Configuration<RedisSettings> configuration,
      ClassLoader loader,
      PoolRuntime runtime,
      LettuceResources resources,
      Transactions transactions) {
    this(configuration, loader, runtime, resources, transactions, options -> {});
  }

  /**
   * Starts a pool. No thread of Lettuce's starts before the first connect.
   *
   * @param loader finds the classes that the settings name
   * @param transactions is asked only with {@code jta=true}
   * @param baseOptions sets Lettuce's options, before the pool sets its own
   * @throws io.cistern.SettingsException if the settings cannot be used
   */
  public RedisPool(
      Configuration<RedisSettings> configuration,
      ClassLoader loader,
      PoolRuntime runtime,
      LettuceResources resources,
      Transactions transactions,
      Consumer<ClientOptions.Builder> baseOptions) {
    RedisSettings settings = configuration.values();
    context = new PoolContext(settings, loader, runtime, resources, baseOptions);
    ClusterTenants clusterTenants = new ClusterTenants();
    managed = startEngine(configuration, new RedisConnector(context, clusterTenants), runtime);

    ConnectionSource source = new ConnectionSource(context, managed.engine());
    HandleFactory handles = new HandleFactory(source, clusterTenants);
    LongLeasePermits permits = new LongLeasePermits(context);
    Subscribers subscribers = new Subscribers(context, handles, permits);
    ApplicationClients clients = new ApplicationClients(context);
    context.whenClosed(subscribers::close);
    context.whenClosed(clients::close);
    multiplexer = new Multiplexer(context, source);
    factory =
        new TenantFactory(
            new TemplateServices(context, handles, multiplexer, subscribers, permits),
            settings.jta() ? transactions : Transactions.NONE,
            new LogicalServices(
                context,
                handles,
                multiplexer,
                new AsyncSender(context, multiplexer),
                subscribers,
                permits,
                clusterTenants),
            clients,
            managed.monitor(),
            null);

    // Loading the default codec puts Netty's thread locals on a thread. They are removed here,
    // whereas they would stay on the thread of a borrower that sends no command.
    requireNonNull(StringCodec.UTF8);
    resources.leaveThread();
    pinMainKey(settings);
  }

  private ManagedPool<SubPoolKey, PooledRedisConnection> startEngine(
      Configuration<RedisSettings> configuration, RedisConnector connector, PoolRuntime runtime) {
    try {
      return ManagedPool.start(
          "Redis",
          configuration,
          context.endpoints().secrets(),
          connector,
          context.counts(),
          runtime);
    } catch (RuntimeException | Error e) {
      context.close();
      throw e;
    }
  }

  /** Tells the engine which type of connection {@code initialSize} and {@code minIdle} mean. */
  private void pinMainKey(RedisSettings settings) {
    String url = settings.url();
    if (url != null
        && !context.endpoints().needsKey()
        && settings.initialSize() + settings.minIdle() > 0) {
      boolean cluster = RedisUrls.namesSeveralNodes(RedisUrls.parse(url));
      managed
          .engine()
          .pin(new SubPoolKey(null, cluster ? ConnectionType.CLUSTER : ConnectionType.STANDALONE));
    }
  }

  /** Returns the factory that applications use. */
  public RedisConnectionFactory factory() {
    return factory;
  }

  /** Returns the settings in force, and the way to change them. */
  public SettingsBean.Live live() {
    return managed;
  }

  /** Closes the idle connections now, and the borrowed connections when they come back. */
  public void clear() {
    managed.engine().clear(CloseReason.CLEARED);
  }

  /** Throws unless Redis answers. A pool with tenants does nothing outside a tenant's scope. */
  public void ping() {
    if (!context.endpoints().needsKey() || KeyScope.currentKey() != null) {
      multiplexer.call(factory.tenant(), RedisClusterAsyncCommands::ping);
    }
  }

  /** Waits a bounded time for borrowed connections, names their holders, and closes everything. */
  @Override
  public void close() {
    managed.close();
  }
}
