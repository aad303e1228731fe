package io.cistern.adapter.internal.redis;

import io.cistern.adapter.internal.host.PoolLookup;
import io.cistern.adapter.internal.spi.ServerHandle;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.DelegatingFactory;
import io.lettuce.core.RedisConnectionException;
import jakarta.resource.Referenceable;
import jakarta.resource.ResourceException;
import java.io.Serializable;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/** The Redis connection factory that an application finds in JNDI. */
public final class ServerRedisFactory
    implements RedisConnectionFactory, DelegatingFactory, Referenceable, Serializable {
  private static final long serialVersionUID = 1;

  private final PoolLookup<HostedRedisPool> lookup;
  private @Nullable Reference reference;

  public ServerRedisFactory(PoolLookup<HostedRedisPool> lookup) {
    this.lookup = lookup;
  }

  @Override
  public RedisConnectionFactory delegate() {
    HostedRedisPool direct = lookup.direct();
    if (direct != null) {
      return direct.factory(null);
    }
    try {
      ServerHandle handle = lookup.allocate(0);
      return lookup.poolFor(handle).factory(handle.login());
    } catch (ResourceException e) {
      throw new RedisConnectionException(e.getMessage(), e);
    }
  }

  @Override
  public void setReference(Reference reference) {
    this.reference = reference;
  }

  @Override
  public @Nullable Reference getReference() {
    return reference;
  }

  @Override
  public String toString() {
    return "Cistern Redis factory";
  }
}
