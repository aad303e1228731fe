package io.cistern.adapter;

import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import java.util.ArrayList;
import java.util.List;
import javax.transaction.xa.XAResource;
import org.glassfish.hk2.api.ServiceLocator;
import org.jspecify.annotations.Nullable;

/**
 * Hosts the pools of the factories that a server associates with it. Nothing is static, since a
 * server may start several adapters in one class loader.
 */
public final class CisternResourceAdapter implements ResourceAdapter {
  /** WildFly makes factories before it starts their adapter. */
  private final List<PoolHost<?>> early = new ArrayList<>();

  private volatile @Nullable ServiceLocator services;

  @Override
  public void start(BootstrapContext context) {
    ClassPreloader.preloadCommon();
    // For the same reason, HK2 rehearses its own shutdown, on services that have started nothing.
    Services.stop(Services.create(context));
    List<PoolHost<?>> waiting;
    synchronized (this) {
      services = Services.create(context);
      waiting = List.copyOf(early);
      early.clear();
    }
    waiting.forEach(PoolHost::startOrLog);
  }

  @Override
  public void stop() {
    ServiceLocator stopping = services;
    services = null;
    if (stopping != null) {
      Services.stop(stopping);
    }
    GlassFishCache.forget(
        getClass(), JdbcManagedConnectionFactory.class, RedisManagedConnectionFactory.class);
  }

  /** Starts the host's pool now, or when this adapter starts. */
  void startWhenReady(PoolHost<?> host) {
    synchronized (this) {
      if (services == null) {
        early.add(host);
        return;
      }
    }
    host.startOrLog();
  }

  /** Returns the services, or null if this adapter is not running. */
  @Nullable ServiceLocator services() {
    return services;
  }

  @Override
  public void endpointActivation(MessageEndpointFactory endpoints, ActivationSpec spec)
      throws ResourceException {
    throw new NotSupportedException("Cistern delivers no messages");
  }

  @Override
  public void endpointDeactivation(MessageEndpointFactory endpoints, ActivationSpec spec) {}

  @Override
  public XAResource[] getXAResources(ActivationSpec[] specs) {
    return new XAResource[0];
  }

  /** Two adapters never share pools, so each equals only itself. Servers want this declared. */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }
}
