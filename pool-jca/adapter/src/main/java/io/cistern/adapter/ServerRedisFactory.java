package io.cistern.adapter;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.internal.DelegatingFactory;
import io.lettuce.core.RedisConnectionException;
import jakarta.resource.Referenceable;
import jakarta.resource.ResourceException;
import java.io.Serializable;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/** What an application finds in JNDI for Redis. */
public final class ServerRedisFactory
    implements RedisConnectionFactory, DelegatingFactory, Referenceable, Serializable {
  private static final long serialVersionUID = 1;

  private final ServerLink<HostedRedis> link;
  private @Nullable Reference reference;

  ServerRedisFactory(ServerLink<HostedRedis> link) {
    this.link = link;
  }

  @Override
  public RedisConnectionFactory delegate() {
    HostedRedis direct = link.direct();
    if (direct != null) {
      return direct.factory(null);
    }
    try {
      ServerHandle handle = link.ask(0);
      return link.poolFor(handle).factory(handle.login());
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
