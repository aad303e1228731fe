package io.cistern.adapter;

import io.cistern.adapter.internal.host.PoolHost;
import io.cistern.adapter.internal.redis.HostedRedisPool;
import io.cistern.adapter.internal.redis.RedisPoolStarter;
import io.cistern.adapter.internal.redis.ServerRedisFactory;
import io.cistern.adapter.internal.spi.PoolManagedConnection;
import io.cistern.codegen.GenerateBean;
import io.cistern.redis.internal.config.RedisSettings;
import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.ResourceAdapterAssociation;
import jakarta.resource.spi.TransactionSupport;
import java.io.PrintWriter;
import java.util.Set;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/**
 * The connection definition for {@code RedisConnectionFactory}. Each instance has one pool. A
 * server sets the properties before it makes a connection factory, and may then call from any
 * thread.
 *
 * <p>Only a server calls this class. Each method fails as its Jakarta Connectors contract says.
 */
@GenerateBean(name = "RedisProperties", settings = RedisSettings.class, text = true)
public final class RedisManagedConnectionFactory extends RedisProperties
    implements ManagedConnectionFactory, ResourceAdapterAssociation, TransactionSupport {
  private static final long serialVersionUID = 1;

  private final transient PoolHost<HostedRedisPool> host =
      new PoolHost<>(
          this,
          "Redis",
          RedisPoolStarter.class,
          settings::readConfiguration,
          RedisManagedConnectionFactory::hostOf);

  private static @Nullable PoolHost<HostedRedisPool> hostOf(ManagedConnectionFactory factory) {
    return factory instanceof RedisManagedConnectionFactory own ? own.host : null;
  }

  @Override
  public Object createConnectionFactory() throws ResourceException {
    throw new NotSupportedException("Without a server, use CisternRedis");
  }

  /** Starts the pool. Settings that cannot be used are logged, and fail each borrow. */
  @Override
  public Object createConnectionFactory(ConnectionManager manager) {
    return new ServerRedisFactory(host.lookUpThrough(manager));
  }

  @Override
  public ManagedConnection createManagedConnection(
      @Nullable Subject subject, @Nullable ConnectionRequestInfo request) throws ResourceException {
    return PoolManagedConnection.create(
        host, request, PoolManagedConnection.loginOf(subject), null);
  }

  /**
   * Redis cannot prepare or roll back. The template only waits for the outcome of a transaction.
   */
  @Override
  public TransactionSupportLevel getTransactionSupport() {
    return TransactionSupportLevel.NoTransaction;
  }

  @Override
  @SuppressWarnings("rawtypes") // The contract declares a raw type.
  public @Nullable ManagedConnection matchManagedConnections(
      Set candidates, @Nullable Subject subject, @Nullable ConnectionRequestInfo request)
      throws ResourceException {
    return PoolManagedConnection.match(host, candidates, subject, request);
  }

  @Override
  public @Nullable ResourceAdapter getResourceAdapter() {
    return host.adapter();
  }

  @Override
  public void setResourceAdapter(ResourceAdapter adapter) throws ResourceException {
    host.associate(CisternResourceAdapter.lifecycleOf(adapter));
  }

  /** Does nothing, since Cistern logs through {@link System.Logger}. */
  @Override
  public void setLogWriter(@Nullable PrintWriter writer) {}

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return null;
  }

  /**
   * Two factories never share a pool, so a factory equals only itself. Servers require the
   * override.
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
