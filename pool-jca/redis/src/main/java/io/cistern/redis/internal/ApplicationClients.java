package io.cistern.redis.internal;

import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.config.TenantUrl;
import io.cistern.redis.internal.lettuce.ApplicationClient;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The Lettuce clients that applications get. The pool uses none of them, so changing a client's
 * options or shutting it down harms no pooled connection. The monitor guards the map.
 */
final class ApplicationClients {
  private final PoolContext context;
  private final Map<TenantUrl, ApplicationClient> clients = new HashMap<>();

  ApplicationClients(PoolContext context) {
    this.context = context;
  }

  RedisClient of(@Nullable String tenant) {
    try {
      return of(tenant, context.resolve(tenant));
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

  private ApplicationClient start(TenantUrl id, RedisAddress address) {
    if (clients.size() >= context.live().maxKeys()) {
      throw new RedisException(Texts.nameOf(context.name()) + " has made maxKeys clients already");
    }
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
    }
    open.forEach(ApplicationClient::stop);
  }
}
