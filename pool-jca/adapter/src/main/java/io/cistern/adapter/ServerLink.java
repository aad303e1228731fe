package io.cistern.adapter;

import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * One connection factory's way to its pool. The first use asks the server, which alone knows
 * whether it supplies a login. If it does not, later uses go straight to the pool.
 */
final class ServerLink<P extends HostedPool> implements Serializable {
  private static final long serialVersionUID = 1;

  private final ConnectionManager manager;
  private volatile PoolHost<P> host;
  private volatile @Nullable P direct;

  ServerLink(PoolHost<P> host, ConnectionManager manager) {
    this.host = host;
    this.manager = manager;
  }

  /**
   * Whether this is the NAME__nontx view that GlassFish offers of each resource, and through which
   * its JPA provider reads. The contract has no way to tell.
   */
  boolean isNonTransactionalView() {
    try {
      return String.valueOf(manager.getClass().getMethod("getJndiName").invoke(manager))
          .endsWith("__nontx");
    } catch (ReflectiveOperationException anotherServer) {
      return false;
    }
  }

  PoolHost<P> host() {
    return host;
  }

  /**
   * Returns the pool. One that does not run is started, if the server still serves its factory.
   *
   * @throws IllegalStateException if it does not
   */
  P pool() {
    P pool = host.running();
    return pool != null ? pool : start();
  }

  private P start() {
    try {
      ask(0);
      return host.pool();
    } catch (ResourceException e) {
      throw new IllegalStateException("The pool is not available: " + e.getMessage(), e);
    }
  }

  /** Returns the pool, or null if the server has to be asked first. */
  @Nullable P direct() {
    P pool = direct;
    return pool == host.running() ? pool : null;
  }

  /** Returns the pool after the server has been asked, and notes whether it must be asked again. */
  P poolFor(ServerHandle answer) throws ResourceException {
    P pool = host.pool();
    if (!pool.isAnother(answer.login())) {
      direct = pool;
    }
    return pool;
  }

  /**
   * Has the server allocate a managed connection, which it enlists in any current transaction. The
   * handle is closed at once: GlassFish loses track of one that outlives its bean method.
   */
  ServerHandle ask(int branch) throws ResourceException {
    PoolHost<P> asked = host;
    Request request = new Request(branch);
    ServerHandle handle;
    try {
      handle = (ServerHandle) manager.allocateConnection(asked.factory, request);
    } finally {
      request.answered();
    }
    handle.close();
    HostingFactory named = handle.factory();
    if (named != null && named != asked.factory && named.getClass() == asked.factory.getClass()) {
      follow(asked, named);
    }
    return handle;
  }

  private Object writeReplace() {
    return Passivated.of(this);
  }

  /** GlassFish has reconfigured the factory, and serves this resource with a new one. */
  @SuppressWarnings("unchecked") // Factories of one class host one kind of pool.
  private void follow(PoolHost<P> old, HostingFactory successor) {
    PoolHost<P> next = (PoolHost<P>) successor.host();
    old.retire();
    next.watch.linked(manager);
    host = next;
  }
}
