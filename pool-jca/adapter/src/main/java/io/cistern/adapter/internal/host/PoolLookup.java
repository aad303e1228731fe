package io.cistern.adapter.internal.host;

import io.cistern.adapter.internal.spi.BranchRequestInfo;
import io.cistern.adapter.internal.spi.ServerHandle;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ManagedConnectionFactory;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Finds the running pool for one connection factory. The first use asks the server, because only
 * the server knows whether it supplies a login. If the server supplies none, later uses go straight
 * to the pool. Any thread may use a lookup.
 */
public final class PoolLookup<P extends HostedPool> implements Serializable {
  private static final long serialVersionUID = 1;

  private final ConnectionManager manager;
  private volatile PoolHost<P> host;
  private volatile @Nullable P direct;

  PoolLookup(PoolHost<P> host, ConnectionManager manager) {
    this.host = host;
    this.manager = manager;
  }

  public PoolHost<P> host() {
    return host;
  }

  /**
   * Returns the pool, and starts the pool if it is not running.
   *
   * @throws IllegalStateException if the server no longer serves the pool's factory
   */
  public P pool() {
    P pool = host.running();
    return pool != null ? pool : start();
  }

  private P start() {
    try {
      allocate(0);
      return host.pool();
    } catch (ResourceException e) {
      throw new IllegalStateException("The pool is not available: " + e.getMessage(), e);
    }
  }

  /** Returns the pool, or null if the server has to be asked first. */
  public @Nullable P direct() {
    P pool = direct;
    return pool == host.running() ? pool : null;
  }

  /** Returns the pool after an allocation, and notes whether later uses must ask the server too. */
  public P poolFor(ServerHandle answer) throws ResourceException {
    P pool = host.pool();
    if (!pool.isAnotherLogin(answer.login())) {
      direct = pool;
    }
    return pool;
  }

  /**
   * Has the server allocate a managed connection, and enlist that connection in any current
   * transaction. The handle is closed at once, since GlassFish loses track of a handle that
   * outlives its bean method.
   */
  public ServerHandle allocate(int branch) throws ResourceException {
    PoolHost<P> asked = host;
    BranchRequestInfo request = new BranchRequestInfo(branch);
    ServerHandle handle;
    try {
      handle = (ServerHandle) manager.allocateConnection(asked.factory, request);
    } finally {
      request.answered();
    }
    handle.close();
    ManagedConnectionFactory named = handle.factory();
    if (named != null && named != asked.factory) {
      followReconfiguration(asked, named);
    }
    return handle;
  }

  /** After a reconfiguration, GlassFish serves the same resource with a new factory. */
  private void followReconfiguration(PoolHost<P> old, ManagedConnectionFactory successor) {
    PoolHost<P> next = old.hostOf(successor);
    if (next != null) {
      old.closePool();
      next.watcher.useManager(manager);
      host = next;
    }
  }

  private Object writeReplace() {
    return PassivationToken.of(this);
  }
}
