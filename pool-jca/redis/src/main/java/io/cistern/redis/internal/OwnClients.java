package io.cistern.redis.internal;

import io.cistern.internal.text.Texts;
import io.lettuce.core.CredentialsProvider;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The clients that applications get. None is the pool's own, so changing its options or shutting it
 * down harms no pooled connection. The monitor guards the map.
 */
final class OwnClients {
  private final RedisPool pool;
  private final Map<Deployment.Id, Client> clients = new HashMap<>();

  OwnClients(RedisPool pool) {
    this.pool = pool;
  }

  RedisClient of(@Nullable String tenant) {
    try {
      return of(tenant, pool.connector.resolve(tenant));
    } catch (RedisException e) {
      throw e;
    } catch (Exception e) {
      throw new RedisException(
          Texts.nameOf(pool.name) + " cannot make a client", pool.connector.mask(e));
    } finally {
      pool.resources.leaveThread();
    }
  }

  private synchronized RedisClient of(@Nullable String tenant, Address address) {
    pool.requireRunning();
    Deployment.Id id = new Deployment.Id(tenant, address.url);
    Client client = clients.get(id);
    if (client == null) {
      if (clients.size() >= pool.liveSettings().maxKeys()) {
        throw new RedisException(Texts.nameOf(pool.name) + " has made maxKeys clients already");
      }
      try (LettuceResources.Visit unused = pool.resources.visit()) {
        client = new Client(id, address.forOwnClient());
      }
      clients.put(id, client);
    }
    client.uri.setCredentialsProvider(CredentialsProvider.from(() -> address.credentials));
    return client;
  }

  void close() {
    List<Client> open;
    synchronized (this) {
      open = List.copyOf(clients.values());
    }
    open.forEach(client -> client.shutdown(0, 2, TimeUnit.SECONDS));
  }

  private final class Client extends NodeClient {
    private final Deployment.Id id;
    private final RedisURI uri;

    Client(Deployment.Id id, RedisURI uri) {
      super(pool.resources.get(), uri, Options.unpooled(pool.settings));
      this.id = id;
      this.uri = uri;
    }

    @Override
    public CompletableFuture<Void> shutdownAsync(long quietPeriod, long timeout, TimeUnit unit) {
      synchronized (OwnClients.this) {
        clients.remove(id, this);
      }
      return super.shutdownAsync(quietPeriod, timeout, unit);
    }
  }
}
