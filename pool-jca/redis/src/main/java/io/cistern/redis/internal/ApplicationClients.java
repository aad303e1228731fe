package io.cistern.redis.internal;

import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.config.TenantUrl;
import io.cistern.redis.internal.lettuce.ApplicationClient;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.lettuce.Logins;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The Lettuce clients that applications get. The pool uses none of them, so changing a client's
 * options or shutting it down harms no pooled connection. The monitor guards the maps.
 */
final class ApplicationClients {
  private final PoolContext context;
  private final Map<TenantUrl, ApplicationClient> clients = new HashMap<>();
  private final Map<TenantUrl, ForCluster> forClusters = new HashMap<>();

  private record ForCluster(RedisClusterClient client, List<RedisURI> seeds) {}

  ApplicationClients(PoolContext context) {
    this.context = context;
  }

  RedisClient of(@Nullable String tenant) {
    return withAddress(tenant, address -> of(tenant, address));
  }

  RedisClusterClient forCluster(@Nullable String tenant) {
    return withAddress(tenant, address -> forCluster(tenant, address));
  }

  private <T> T withAddress(@Nullable String tenant, Function<RedisAddress, T> client) {
    try {
      return client.apply(context.resolve(tenant));
    } catch (RedisException e) {
      throw e;
    } catch (Exception e) {
      throw new RedisException(
          Texts.nameOf(context.name()) + " cannot make a client", context.mask(e));
    } finally {
      context.resources().leaveThread();
    }
  }

  private synchronized RedisClient of(@Nullable String tenant, RedisAddress address) {
    context.requireRunning();
    ApplicationClient client =
        clients.computeIfAbsent(new TenantUrl(tenant, address.url()), id -> start(id, address));
    client.update(address.credentials(), address.connectTimeout());
    return client;
  }

  private synchronized RedisClusterClient forCluster(
      @Nullable String tenant, RedisAddress address) {
    context.requireRunning();
    ForCluster known =
        forClusters.computeIfAbsent(
            new TenantUrl(tenant, address.url()), id -> startForCluster(address));
    known.seeds().forEach(seed -> Logins.set(seed, address::credentials));
    return known.client();
  }

  private ForCluster startForCluster(RedisAddress address) {
    requireRoom();
    List<RedisURI> seeds = address.seeds();
    seeds.forEach(seed -> seed.setTimeout(address.commandTimeout()));
    try (LettuceResources.ThreadScope unused = context.resources().enterThread()) {
      RedisClusterClient client = RedisClusterClient.create(context.resources().get(), seeds);
      client.setOptions(context.options().unpooledCluster(address.connectTimeout()));
      return new ForCluster(client, seeds);
    }
  }

  private void requireRoom() {
    if (clients.size() + forClusters.size() >= context.live().maxKeys()) {
      throw new RedisException(Texts.nameOf(context.name()) + " has made maxKeys clients already");
    }
  }

  private ApplicationClient start(TenantUrl id, RedisAddress address) {
    requireRoom();
    try (LettuceResources.ThreadScope unused = context.resources().enterThread()) {
      return new ApplicationClient(
          context.resources().get(),
          address.forApplicationClient(),
          context.options(),
          address.connectTimeout(),
          stopped -> forget(id, stopped));
    }
  }

  private synchronized void forget(TenantUrl id, ApplicationClient stopped) {
    clients.remove(id, stopped);
  }

  void close() {
    List<ApplicationClient> open;
    synchronized (this) {
      open = List.copyOf(clients.values());
      forClusters
          .values()
          .forEach(made -> Futures.forget(made.client().shutdownAsync(0, 2, TimeUnit.SECONDS)));
    }
    open.forEach(ApplicationClient::stop);
  }
}
