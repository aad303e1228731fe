package io.cistern.redis.internal;

import io.cistern.internal.text.Texts;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.CredentialsProvider;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.time.Duration;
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
      try (LettuceResources.ThreadScope unused = pool.resources.enterThread()) {
        client =
            new Client(
                id,
                address.forOwnClient(),
                Options.unpooled(pool.settings, address.connectTimeout()));
      }
      clients.put(id, client);
    }
    client.uri.setCredentialsProvider(CredentialsProvider.from(() -> address.credentials));
    client.useConnectTimeout(address.connectTimeout());
    return client;
  }

  void close() {
    List<Client> open;
    synchronized (this) {
      open = List.copyOf(clients.values());
    }
    open.forEach(NodeClient::stop);
  }

  private final class Client extends NodeClient {
    private final Deployment.Id id;
    private final RedisURI uri;
    private ClientOptions poolsOptions;

    Client(Deployment.Id id, RedisURI uri, ClientOptions options) {
      super(pool.resources.get(), uri, options);
      poolsOptions = options;
      this.id = id;
      this.uri = uri;
    }

    /** Follows a change of the setting, unless the application has set options of its own. */
    void useConnectTimeout(Duration timeout) {
      if (getOptions() == poolsOptions && !Options.hasConnectTimeout(poolsOptions, timeout)) {
        poolsOptions = Options.unpooled(pool.settings, timeout);
        setOptions(poolsOptions);
      }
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
