package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.PoolMonitor;
import io.cistern.internal.connect.Endpoints;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.redis.RedisSerializer;
import io.cistern.redis.RedisTemplate;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.logical.LogicalConnections;
import io.cistern.redis.internal.logical.LogicalServices;
import io.cistern.redis.internal.template.TemplateServices;
import io.cistern.redis.internal.template.Transactions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.RedisCodec;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A pool's factory for one tenant, or for the current tenant. It holds nothing in the pool. */
final class TenantFactory implements RedisConnectionFactory {
  private final TemplateServices services;
  private final Transactions transactions;
  private final LogicalServices logical;
  private final ApplicationClients clients;
  private final PoolMonitor monitor;
  private final Endpoints endpoints;
  private final HandleFactory handles;
  private final @Nullable String fixedTenant;
  private final SubPoolKey standalone;
  private @Nullable RedisTemplate<String, String> strings;

  TenantFactory(
      TemplateServices services,
      Transactions transactions,
      LogicalServices logical,
      ApplicationClients clients,
      PoolMonitor monitor,
      @Nullable String fixedTenant) {
    this.services = services;
    this.transactions = transactions;
    this.logical = logical;
    this.clients = clients;
    this.monitor = monitor;
    this.fixedTenant = fixedTenant;
    endpoints = services.context().endpoints();
    handles = services.handles();
    standalone = new SubPoolKey(fixedTenant, ConnectionType.STANDALONE);
  }

  @Nullable String tenant() {
    return fixedTenant != null ? fixedTenant : scopedTenant();
  }

  private @Nullable String scopedTenant() {
    String scoped = endpoints.currentKey();
    // A tenant whose multiplexed connection is open has passed the check already.
    if (scoped != null && !services.multiplexer().isOpen(scoped)) {
      endpoints.checkKey(scoped);
    }
    return scoped;
  }

  private SubPoolKey key(ConnectionType type) {
    String tenant = tenant();
    return type == ConnectionType.STANDALONE && Objects.equals(tenant, fixedTenant)
        ? standalone
        : new SubPoolKey(tenant, type);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V> StatefulRedisConnection<K, V> getConnection(RedisCodec<K, V> codec) {
    return (StatefulRedisConnection<K, V>) handles.borrow(key(ConnectionType.STANDALONE), codec);
  }

  @Override
  public <T extends StatefulConnection<?, ?>> T getConnection(
      Class<T> type, RedisCodec<?, ?> codec) {
    return type.cast(handles.borrow(key(ConnectionType.of(type)), codec));
  }

  @Override
  public <T extends StatefulConnection<?, ?>> CompletableFuture<T> getConnectionAsync(
      Class<T> type, RedisCodec<?, ?> codec) {
    return Futures.map(
        handles.borrowAsync(key(ConnectionType.of(type)), codec, handles.deadline()),
        type::cast,
        StatefulConnection::close);
  }

  @Override
  public RedisClient getRedisClient() {
    return clients.of(tenant());
  }

  @Override
  public RedisTemplate<String, String> template() {
    RedisTemplate<String, String> made = strings;
    if (made == null) {
      made = template(RedisSerializer.string(), RedisSerializer.string());
      strings = made; // A template's fields are final, so a race only makes a second template.
    }
    return made;
  }

  @Override
  public <K, V> RedisTemplate<K, V> template(RedisSerializer<K> keys, RedisSerializer<V> values) {
    return services.template(this::tenant, transactions, keys, values);
  }

  @Override
  public RedisConnectionFactory forKey(String key) {
    endpoints.checkKey(requireNonNull(key, "key"));
    return new TenantFactory(services, transactions, logical, clients, monitor, key);
  }

  @Override
  public PoolMonitor monitor() {
    return monitor;
  }

  @Override
  public <T> T unwrap(Class<T> type) {
    if (type == LogicalConnections.class) {
      return type.cast(new LogicalConnections(logical, this::tenant));
    }
    return type == RedisClusterClient.class
        ? type.cast(clients.forCluster(tenant()))
        : RedisConnectionFactory.super.unwrap(type);
  }

  @Override
  public String toString() {
    return "Cistern Redis pool \""
        + services.context().name()
        + "\""
        + (fixedTenant == null ? "" : ", key " + fixedTenant);
  }
}
