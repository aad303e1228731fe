package io.cistern.adapter;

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
 * Notices when the server flushes or removes a factory. Its only sign of either is that it destroys
 * the factory's managed connections, so the watch sees to it that the server always keeps one. Once
 * all are gone it asks for another: a server that gives one has flushed, and one that refuses has
 * removed the factory.
 *
 * <p>The monitor guards the fields. Neither the server nor the host is called under it.
 */
final class ServerWatch {
  /** Long enough for a server to finish a removal, and for busy connections to come back. */
  private static final Duration SETTLING = Duration.ofSeconds(1);

  private final PoolHost<?> host;

  /** The managed connections that have been through the server's pool. */
  private final Set<ManagedConnection> pooled = new HashSet<>();

  /** Those that were pooled when the first of them was destroyed; null unless a check is due. */
  private @Nullable Set<ManagedConnection> before;

  private volatile boolean flushing;
  private int unpooled;
  private @Nullable ConnectionManager manager;

  ServerWatch(PoolHost<?> host) {
    this.host = host;
  }

  synchronized void linked(ConnectionManager latest) {
    manager = latest;
  }

  void started() {
    later(this::keepOne);
  }

  synchronized void created() {
    unpooled++;
  }

  synchronized void pooled(ManagedConnection connection) {
    pooled.add(connection);
    unpooled--;
  }

  /**
   * One that the server discards for a failed transaction is replaced, and is no sign of a flush.
   */
  void destroyed(ManagedConnection connection, boolean failed) {
    boolean check = false;
    synchronized (this) {
      if (!pooled.remove(connection)) {
        unpooled--;
      } else if (before == null) {
        before = Set.copyOf(pooled);
        flushing = !failed;
        check = true;
      }
    }
    if (check) {
      later(this::check);
    }
    host.retireIfUnclaimed();
  }

  /** Whether no application can reach the pool, and no ping or recovery scan is using it. */
  synchronized boolean isUnclaimed() {
    return manager == null && unpooled == 0;
  }

  /**
   * If the server has just destroyed all managed connections, asks it now whether that was a flush
   * or a removal. A worker asks, since the caller may hold the server's locks or a transaction.
   */
  void retireIfJustRemoved() {
    if (!wasJustDropped()) {
      return;
    }
    FutureTask<Boolean> served = new FutureTask<>(this::keepOne);
    host.withService(Workers.class, workers -> workers.execute(served));
    boolean removed = false;
    try {
      removed = !served.get(SETTLING.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      LOG.log(Level.DEBUG, "The server has not said whether it still serves a factory", e);
    }
    // The worker may be closing the pool already, and then this waits for the end.
    if (removed || host.running() == null) {
      host.retire();
    }
  }

  private synchronized boolean wasJustDropped() {
    return before != null && pooled.isEmpty();
  }

  private void check() {
    boolean allGone;
    synchronized (this) {
      allGone = Collections.disjoint(requireNonNull(before), pooled);
    }
    HostedPool pool = host.running();
    if (allGone && pool != null) {
      if (!keepOne()) {
        host.retire();
      } else if (flushing) {
        pool.clear();
      }
    }
    boolean goneMeanwhile;
    synchronized (this) {
      goneMeanwhile = host.running() != null && pooled.isEmpty();
      before = goneMeanwhile ? Set.of() : null;
    }
    if (goneMeanwhile) {
      later(this::check);
    }
  }

  /** Leaves a managed connection in the server's pool, and tells whether the server took it. */
  private boolean keepOne() {
    ConnectionManager server;
    synchronized (this) {
      server = manager;
    }
    if (server == null || host.running() == null) {
      return false;
    }
    try {
      ServerLink<?> link = new ServerLink<>(host, server);
      link.ask(0);
      link.host().startOrLog();
      return true;
    } catch (ResourceException | RuntimeException e) {
      LOG.log(Level.DEBUG, "The server does not serve a pool's factory", e);
      return false;
    }
  }

  private void later(Runnable task) {
    host.withService(Workers.class, workers -> workers.later(SETTLING, task));
  }
}
