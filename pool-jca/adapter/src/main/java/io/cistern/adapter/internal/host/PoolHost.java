package io.cistern.adapter.internal.host;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.SettingsException;
import io.cistern.adapter.internal.spi.ManagedConnectionOwner;
import io.cistern.internal.management.FailedPool;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.ResourceAdapter;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the pool of one managed connection factory. The pool starts when the server first makes a
 * connection factory, so the factories that a server throws away open nothing. The pool closes with
 * the adapter, or when {@link FactoryWatcher} finds that the server has removed the factory.
 *
 * <p>The monitor makes starting and closing exclude each other, so at most one pool runs at a time.
 * A use after the pool has closed starts a new pool, if the server still serves the factory.
 */
public final class PoolHost<P extends HostedPool> implements ManagedConnectionOwner {
  private static final Duration RETRY_PERIOD = Duration.ofSeconds(5);

  final ManagedConnectionFactory factory;
  final FactoryWatcher watcher = new FactoryWatcher(this);

  private final FailedPool failedPool;
  private final Function<Services, P> starter;
  private final Function<ManagedConnectionFactory, @Nullable PoolHost<P>> hosts;
  private volatile @Nullable AdapterLifecycle lifecycle;
  private volatile @Nullable P running;
  private @Nullable PoolRegistry registry;
  private volatile String lastLogged = "";

  /** Whether the settings kept the pool from starting, so that {@code failedPool} is listed. */
  private volatile boolean failed;

  private boolean retryScheduled;

  /**
   * Starts nothing yet.
   *
   * @param kind what the pool connects to, for operators: JDBC or Redis
   * @param settings reads the factory's settings, at each start of the pool
   * @param hosts finds the host of another factory of the same kind, and gives null for other kinds
   */
  public <S extends PoolSettings> PoolHost(
      ManagedConnectionFactory factory,
      String kind,
      Class<? extends PoolStarter<S, P>> starterType,
      Supplier<Configuration<S>> settings,
      Function<ManagedConnectionFactory, @Nullable PoolHost<P>> hosts) {
    this.factory = factory;
    this.hosts = hosts;
    failedPool = new FailedPool(kind);
    starter =
        services -> {
          Configuration<S> configuration = settings.get();
          return services.starter(starterType).start(configuration);
        };
  }

  public @Nullable ResourceAdapter adapter() {
    AdapterLifecycle owner = lifecycle;
    return owner == null ? null : owner.adapter;
  }

  public void associate(AdapterLifecycle owner) {
    lifecycle = owner;
  }

  /** Starts the pool for a new connection factory, and returns that factory's way to the pool. */
  public PoolLookup<P> lookUpThrough(ConnectionManager manager) {
    watcher.useManager(manager);
    AdapterLifecycle owner = lifecycle;
    if (owner != null && running == null) {
      owner.startWhenReady(this);
    }
    return new PoolLookup<>(this, manager);
  }

  /** Bad settings must not fail the deployment. Each borrow reads them again, and reports them. */
  void startOrLog() {
    try {
      pool();
    } catch (SettingsException | ResourceException e) {
      String problem = String.valueOf(e.getMessage());
      if (!problem.equals(lastLogged)) {
        lastLogged = problem;
        LOG.log(Level.ERROR, problem);
      }
    }
  }

  @Nullable P running() {
    return running;
  }

  /** Whether the pool has an MBean, because it runs or because its settings cannot be used. */
  boolean isListed() {
    return running != null || failed;
  }

  @Nullable PoolHost<P> hostOf(ManagedConnectionFactory other) {
    return hosts.apply(other);
  }

  /**
   * Returns the pool, and starts the pool if it is not running.
   *
   * @throws SettingsException if the pool cannot start with the factory's settings
   * @throws ResourceException if the adapter is not running
   */
  public P pool() throws ResourceException {
    P pool = running;
    if (pool != null) {
      return pool;
    }
    Services services = services();
    if (services != null) {
      services.registry.closeRemovedPools();
    }
    return start();
  }

  private synchronized P start() throws ResourceException {
    P pool = running;
    if (pool == null) {
      Services services = services();
      if (services == null) {
        throw new jakarta.resource.spi.IllegalStateException(
            "Cistern's resource adapter is not running. After a redeployment, look the pool up again");
      }
      registry = services.registry;
      try {
        pool = starter.apply(services);
      } catch (SettingsException e) {
        listAsFailed(services, e);
        throw e;
      }
      running = pool;
      failed = false;
      failedPool.withdraw();
      registry.add(this);
      watcher.poolStarted();
    }
    return pool;
  }

  /** No borrower may come while the pool is listed as down, so a timer tries again too. */
  private synchronized void listAsFailed(Services services, SettingsException error) {
    failedPool.show(error);
    if (!failed) {
      failed = true;
      services.registry.add(this);
      watcher.poolStarted();
    }
    if (!retryScheduled) {
      retryScheduled = true;
      services.workers.later(RETRY_PERIOD, this::retry);
    }
  }

  private void retry() {
    synchronized (this) {
      retryScheduled = false;
    }
    if (failed) {
      startOrLog();
    }
  }

  synchronized void closePool() {
    P pool = running;
    if (isListed()) {
      running = null;
      failed = false;
      failedPool.withdraw();
      try {
        if (pool != null) {
          pool.close();
        }
      } finally {
        requireNonNull(registry).remove(this);
        PassivationToken.forget(this);
      }
    }
  }

  /** Closes a pool that was started only for a ping or a recovery scan. */
  private synchronized void closePoolIfUnused() {
    if (watcher.isUnused()) {
      closePool();
    }
  }

  @Override
  public void ping(@Nullable Credentials supplied) throws ResourceException {
    try {
      pool().ping(supplied);
    } catch (Exception e) {
      // Some servers show only that a ping failed, and not why.
      LOG.log(Level.WARNING, "The server could not reach a pool: " + e.getMessage());
      closePoolIfUnused();
      throw new ResourceException(e.getMessage(), e);
    }
  }

  @Override
  public void connectionCreated() {
    watcher.created();
  }

  @Override
  public void connectionPooled(ManagedConnection connection) {
    watcher.pooled(connection);
  }

  @Override
  public void connectionDestroyed(ManagedConnection connection, boolean failed) {
    watcher.destroyed(connection, failed);
    closePoolIfUnused();
  }

  /** Returns the adapter's services, or null if the adapter is not running. */
  @Nullable Services services() {
    AdapterLifecycle owner = lifecycle;
    return owner == null ? null : owner.services();
  }
}
