package io.cistern.adapter.internal.host;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ManagedConnection;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Notices when the server flushes or removes a factory. The server's only sign of either is that it
 * destroys the factory's managed connections, so the watcher makes sure that the server always has
 * a managed connection. When all are destroyed, the watcher asks for another. A server that
 * allocates a connection has flushed, and a server that refuses has removed the factory.
 *
 * <p>The monitor guards the fields. Neither the server nor the host is called under the monitor.
 */
final class FactoryWatcher {
  /** Long enough for a server to finish a removal, and for busy connections to come back. */
  private static final Duration SETTLE_TIME = Duration.ofSeconds(1);

  private final PoolHost<?> host;

  /** The managed connections that have been through the server's pool. */
  private final Set<ManagedConnection> pooled = new HashSet<>();

  /** The connections that remained when the first was destroyed, or null if no check is due. */
  private @Nullable Set<ManagedConnection> pooledAtFirstDestroy;

  private volatile boolean flushing;
  private int unpooled;
  private @Nullable ConnectionManager manager;

  FactoryWatcher(PoolHost<?> host) {
    this.host = host;
  }

  synchronized void useManager(ConnectionManager latest) {
    manager = latest;
  }

  void poolStarted() {
    later(this::leaveConnectionWithServer);
  }

  synchronized void created() {
    unpooled++;
  }

  synchronized void pooled(ManagedConnection connection) {
    pooled.add(connection);
    unpooled--;
  }

  /** A connection that the server discards after a failed transaction is no sign of a flush. */
  void destroyed(ManagedConnection connection, boolean failed) {
    boolean check = false;
    synchronized (this) {
      if (!pooled.remove(connection)) {
        unpooled--;
      } else if (pooledAtFirstDestroy == null) {
        pooledAtFirstDestroy = Set.copyOf(pooled);
        flushing = !failed;
        check = true;
      }
    }
    if (check) {
      later(this::check);
    }
  }

  /** Whether no application can reach the pool, and no ping or recovery scan is using the pool. */
  synchronized boolean isUnused() {
    return manager == null && unpooled == 0;
  }

  /**
   * If the server has just destroyed all managed connections, asks the server now whether that was
   * a flush or a removal. A worker asks, since the caller may hold the server's locks or a
   * transaction.
   */
  void closePoolIfJustRemoved() {
    Services services = host.services();
    if (services == null || !wasJustDropped()) {
      return;
    }
    FutureTask<Boolean> served = new FutureTask<>(this::leaveConnectionWithServer);
    services.workers.execute(served);
    boolean removed = false;
    try {
      removed = !served.get(SETTLE_TIME.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      LOG.log(Level.DEBUG, "The server has not said whether it still serves a factory", e);
    }
    // The worker may be closing the pool already, and closePool then waits for the end.
    if (removed || !host.isListed()) {
      host.closePool();
    }
  }

  private synchronized boolean wasJustDropped() {
    return pooledAtFirstDestroy != null && pooled.isEmpty();
  }

  private void check() {
    boolean allGone;
    synchronized (this) {
      allGone = Collections.disjoint(requireNonNull(pooledAtFirstDestroy), pooled);
    }
    HostedPool pool = host.running();
    if (allGone && host.isListed()) {
      if (!leaveConnectionWithServer()) {
        host.closePool();
      } else if (flushing && pool != null) {
        pool.clear();
      }
    }
    boolean goneMeanwhile;
    synchronized (this) {
      goneMeanwhile = host.isListed() && pooled.isEmpty();
      pooledAtFirstDestroy = goneMeanwhile ? Set.of() : null;
    }
    if (goneMeanwhile) {
      later(this::check);
    }
  }

  /**
   * Leaves a managed connection in the server's pool, and tells whether the server allowed that.
   */
  private boolean leaveConnectionWithServer() {
    ConnectionManager server;
    synchronized (this) {
      server = manager;
    }
    if (server == null || !host.isListed()) {
      return false;
    }
    try {
      PoolLookup<?> lookup = new PoolLookup<>(host, server);
      lookup.allocate(0);
      lookup.host().startOrLog();
      return true;
    } catch (ResourceException | RuntimeException e) {
      LOG.log(Level.DEBUG, "The server does not serve a pool's factory", e);
      return false;
    }
  }

  private void later(Runnable task) {
    Services services = host.services();
    if (services != null) {
      services.workers.later(SETTLE_TIME, task);
    }
  }
}
