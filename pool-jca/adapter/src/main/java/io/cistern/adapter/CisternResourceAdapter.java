package io.cistern.adapter;

import io.cistern.adapter.internal.host.AdapterLifecycle;
import io.cistern.adapter.internal.jdbc.JdbcPoolStarter;
import io.cistern.adapter.internal.redis.RedisPoolStarter;
import io.cistern.adapter.internal.vendor.GlassFishCache;
import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import java.util.List;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * Cistern's resource adapter, which hosts the pools of the factories that a server associates with
 * it. A server may start several adapters in one class loader, and may call each from any thread.
 *
 * <p>Only a server calls this class. Each method fails as its Jakarta Connectors contract says.
 */
public final class CisternResourceAdapter implements ResourceAdapter {
  private final AdapterLifecycle lifecycle =
      new AdapterLifecycle(this, List.of(JdbcPoolStarter.class, RedisPoolStarter.class));

  static AdapterLifecycle lifecycleOf(ResourceAdapter adapter) throws ResourceException {
    if (!(adapter instanceof CisternResourceAdapter own)) {
      throw new ResourceException(adapter + " is not Cistern's resource adapter");
    }
    return own.lifecycle;
  }

  /** Starts the pools whose connection factories the server has already made. */
  @Override
  public void start(BootstrapContext context) {
    lifecycle.start(context);
  }

  /** Closes every pool, and waits up to {@code shutdownWaitMillis} for the pools' borrowers. */
  @Override
  public void stop() {
    lifecycle.stop();
    GlassFishCache.forget(
        getClass(), JdbcManagedConnectionFactory.class, RedisManagedConnectionFactory.class);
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

  /**
   * Two adapters never share pools, so an adapter equals only itself. Servers require the override.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }
}
