package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.RedisCodec;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A pool's factory for one tenant, or for whichever is current. It holds nothing in the pool. */
final class TenantFactory implements RedisConnectionFactory {
  final RedisPool pool;
  private final @Nullable String fixedTenant;
  private final RedisKey standalone;
  private @Nullable RedisTemplate<String, String> strings;

  TenantFactory(RedisPool pool, @Nullable String fixedTenant) {
    this.pool = pool;
    this.fixedTenant = fixedTenant;
    standalone = new RedisKey(fixedTenant, Kind.STANDALONE);
  }

  @Nullable String tenant() {
    return fixedTenant != null ? fixedTenant : scopedTenant();
  }

  private @Nullable String scopedTenant() {
    String scoped = pool.endpoints.currentKey();
    if (scoped != null && !pool.sharedLines.isOpen(scoped)) {
      pool.endpoints.checkKey(scoped);
    }
    return scoped;
  }

  private RedisKey key(Kind kind) {
    String tenant = tenant();
    return kind == Kind.STANDALONE && Objects.equals(tenant, fixedTenant)
        ? standalone
        : new RedisKey(tenant, kind);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec) {
    return (StatefulRedisConnection<K, V>) pool.borrow(key(Kind.STANDALONE), codec);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> T getConnection(
      Class<T> type, RedisCodec<?, ?> codec) {
    return type.cast(pool.borrow(key(Kind.of(type)), codec));
  }

  @Override
  public RedisClient getRedisClient() {
    return pool.ownClients.of(tenant());
  }

  @Override
  public RedisTemplate<String, String> template() {
    RedisTemplate<String, String> made = strings;
    if (made == null) {
      made = template(RedisSerializer.string(), RedisSerializer.string());
      strings = made; // Its fields are final, so a race only makes a second one.
    }
    return made;
  }

  @Override
  public <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values) {
    return new Template<>(
        new Runner(this, pool.transactions), new Bytes<>(keys), new Bytes<>(values));
  }

  @Override
  public RedisConnectionFactory forKey(String key) {
    pool.endpoints.checkKey(requireNonNull(key, "key"));
    return new TenantFactory(pool, key);
  }

  @Override
  public String toString() {
    return "Cistern Redis pool \""
        + pool.name
        + "\""
        + (fixedTenant == null ? "" : ", key " + fixedTenant);
  }
}
