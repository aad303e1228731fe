package io.cistern.adapter;

import io.cistern.codegen.GenerateBean;
import io.cistern.redis.internal.RedisSettings;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnection;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/** The connection definition for {@code RedisConnectionFactory}. Each instance has one pool. */
@GenerateBean(name = "RedisProperties", settings = RedisSettings.class, text = true)
public final class RedisManagedConnectionFactory extends RedisProperties implements HostingFactory {
  private static final long serialVersionUID = 1;

  private final transient PoolHost<HostedRedis> host =
      new PoolHost<>(this, services -> new HostedRedis(readConfiguration(), services));

  @Override
  public PoolHost<?> host() {
    return host;
  }

  @Override
  public Object createConnectionFactory(ConnectionManager manager) {
    return new ServerRedisFactory(host.link(manager));
  }

  @Override
  public ManagedConnection createManagedConnection(
      @Nullable Subject subject, @Nullable ConnectionRequestInfo request) throws ResourceException {
    return PoolManagedConnection.create(
        host, request, PoolManagedConnection.loginOf(subject), null);
  }

  /** Redis cannot prepare or roll back. The template follows a transaction from outside. */
  @Override
  public TransactionSupportLevel getTransactionSupport() {
    return TransactionSupportLevel.NoTransaction;
  }

  /** Two factories never share a pool, so each equals only itself. Servers want this declared. */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }
}
