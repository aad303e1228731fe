package io.cistern.adapter;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.SettingsException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ResourceAdapter;
import java.lang.System.Logger.Level;
import java.util.function.Consumer;
import java.util.function.Function;
import org.glassfish.hk2.api.ServiceLocator;
import org.jspecify.annotations.Nullable;

/**
 * Runs one managed connection factory's pool. The pool starts when the server first makes a
 * connection factory, so factories that a server throws away open nothing. It ends with the
 * adapter, or when {@link ServerWatch} finds that the server has let the factory go.
 *
 * <p>Starting and retiring exclude each other, so at most one pool runs at a time.
 */
final class PoolHost<P extends HostedPool> {

  final HostingFactory factory;
  final ServerWatch watch = new ServerWatch(this);

  private final Function<ServiceLocator, P> starter;
  private volatile @Nullable CisternResourceAdapter adapter;
  private volatile @Nullable P running;
  private @Nullable PoolRegistry registry;
  private volatile String lastLogged = "";

  PoolHost(HostingFactory factory, Function<ServiceLocator, P> starter) {
    this.factory = factory;
    this.starter = starter;
  }

  @Nullable ResourceAdapter adapter() {
    return adapter;
  }

  void associate(ResourceAdapter candidate) throws ResourceException {
    if (!(candidate instanceof CisternResourceAdapter own)) {
      throw new ResourceException(candidate + " is not Cistern's resource adapter");
    }
    adapter = own;
  }

  /** Takes note of a new connection factory, and starts the pool for it. */
  ServerLink<P> link(ConnectionManager manager) {
    watch.linked(manager);
    CisternResourceAdapter owner = adapter;
    if (owner != null && running == null) {
      owner.startWhenReady(this);
    }
    return new ServerLink<>(this, manager);
  }

  /** Bad settings must not fail the deployment: each borrow reports them, and reads them again. */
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

  /**
   * Returns the pool, starting it if need be.
   *
   * @throws SettingsException if it cannot start with the factory's settings
   */
  P pool() throws ResourceException {
    P pool = running;
    if (pool != null) {
      return pool;
    }
    withService(PoolRegistry.class, PoolRegistry::retireReplaced);
    return start();
  }

  private synchronized P start() throws ResourceException {
    P pool = running;
    if (pool == null) {
      ServiceLocator services = services();
      if (services == null) {
        throw new jakarta.resource.spi.IllegalStateException(
            "Cistern's resource adapter is not running. After a redeployment, look the pool up again");
      }
      registry = services.getService(PoolRegistry.class);
      pool = starter.apply(services);
      running = pool;
      registry.add(this);
      watch.started();
    }
    return pool;
  }

  /** Closes the pool. A later use starts a new one, if the server still serves the factory. */
  synchronized void retire() {
    P pool = running;
    if (pool != null) {
      running = null;
      try {
        pool.close();
      } finally {
        requireNonNull(registry).remove(this);
        Passivated.forget(this);
      }
    }
  }

  /** Ends a pool that only a ping or a recovery scan had started. */
  synchronized void retireIfUnclaimed() {
    if (watch.isUnclaimed()) {
      retire();
    }
  }

  void ping(@Nullable Credentials supplied) throws ResourceException {
    try {
      pool().ping(supplied);
    } catch (Exception e) {
      // Some servers show only that a ping failed.
      LOG.log(Level.WARNING, "The server could not reach a pool: " + e.getMessage());
      retireIfUnclaimed();
      throw new ResourceException(e.getMessage(), e);
    }
  }

  /** Does nothing unless the adapter runs. */
  <S> void withService(Class<S> type, Consumer<S> action) {
    ServiceLocator services = services();
    if (services != null) {
      action.accept(services.getService(type));
    }
  }

  private @Nullable ServiceLocator services() {
    CisternResourceAdapter owner = adapter;
    return owner == null ? null : owner.services();
  }
}
