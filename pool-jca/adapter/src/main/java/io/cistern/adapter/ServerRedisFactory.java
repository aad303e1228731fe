package io.cistern.adapter;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import jakarta.resource.Referenceable;
import jakarta.resource.ResourceException;
import java.io.Serializable;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/** What an application finds in JNDI for Redis. */
public final class ServerRedisFactory
    implements RedisConnectionFactory, Referenceable, Serializable {
  private static final long serialVersionUID = 1;

  private final ServerLink<HostedRedis> link;
  private @Nullable Reference reference;

  ServerRedisFactory(ServerLink<HostedRedis> link) {
    this.link = link;
  }

  @Override
  public <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec) {
    return factory().getConnection(codec);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> T getConnection(
      Class<T> type, RedisCodec<?, ?> codec) {
    return factory().getConnection(type, codec);
  }

  @Override
  public RedisClient getRedisClient() {
    return factory().getRedisClient();
  }

  @Override
  public RedisTemplate<String, String> template() {
    return factory().template();
  }

  @Override
  public <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values) {
    return factory().template(keys, values);
  }

  @Override
  public RedisConnectionFactory forKey(String key) {
    return factory().forKey(key);
  }

  private RedisConnectionFactory factory() {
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
