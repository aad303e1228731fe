package io.cistern.redis.internal.pubsub;

import static io.cistern.internal.settings.PoolSettings.KEY_PLACEHOLDER;

import io.cistern.redis.Subscription;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisSettings;
import io.cistern.redis.internal.config.RedisUrls;
import io.cistern.redis.internal.connection.LongLeasePermits;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.lettuce.LettuceResources;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool's subscriptions, with one {@link Subscriber} for each tenant that has any. Channels belong
 * to no database, so tenants that differ only in their database share one subscriber.
 *
 * <p>The monitor guards the map.
 */
public final class Subscribers {
  /** The tenant that connects for all, if tenants are databases. Every server has database 0. */
  private static final String FIRST_DATABASE = "0";

  private final PoolContext context;
  private final HandleFactory handles;
  private final LongLeasePermits permits;
  private final MessageDispatcher dispatcher;
  private final Map<@Nullable String, Subscriber> byTenant = new HashMap<>();

  public Subscribers(PoolContext context, HandleFactory handles, LongLeasePermits permits) {
    this.handles = handles;
    this.permits = permits;
    this.context = context;
    dispatcher = new MessageDispatcher(context);
  }

  /** Returns when Redis has confirmed the subscription. */
  public Subscription subscribe(
      @Nullable String tenant, Topic topic, BiConsumer<byte[], byte[]> callback) {
    LettuceResources.requireMayWait();
    String owner = connectingTenant(tenant);
    MessageListener listener =
        new MessageListener(
            tenant,
            (same, channel, body) -> callback.accept(channel, body),
            closed -> {
              remove(owner, topic, closed);
              forget(closed);
            });
    try {
      add(owner, topic, listener).confirm(topic);
      return listener;
    } catch (RuntimeException e) {
      listener.close();
      throw e;
    } finally {
      context.resources().leaveThread();
    }
  }

  /** Returns the tenant on whose connection the given tenant subscribes. */
  @Nullable String connectingTenant(@Nullable String tenant) {
    RedisSettings settings = context.settings();
    String url = settings.url();
    if (tenant == null
        || url == null
        || settings.keyResolver() != null
        || settings.credentialsProvider() != null
        || settings.usernameFile() != null
        || Objects.toString(settings.username(), "").contains(KEY_PLACEHOLDER)
        || !RedisUrls.hasKeyOnlyAsDatabase(url)) {
      return tenant;
    }
    RedisUrls.parse(url.replace(KEY_PLACEHOLDER, tenant)); // Refuses a tenant that is not a number.
    return FIRST_DATABASE;
  }

  synchronized Subscriber add(@Nullable String tenant, Topic topic, MessageListener listener) {
    context.requireRunning();
    Subscriber subscriber =
        byTenant.computeIfAbsent(
            tenant, first -> new Subscriber(context, handles, permits, dispatcher, tenant));
    subscriber.add(topic, listener);
    return subscriber;
  }

  void remove(@Nullable String tenant, Topic topic, MessageListener listener) {
    Subscriber emptied;
    synchronized (this) {
      Subscriber subscriber = byTenant.get(tenant);
      emptied =
          subscriber != null && subscriber.remove(topic, listener) ? byTenant.remove(tenant) : null;
    }
    if (emptied != null) {
      emptied.close();
    }
  }

  void forget(MessageListener listener) {
    dispatcher.forget(listener);
    context.resources().leaveThread();
  }

  public void close() {
    List<Subscriber> all;
    synchronized (this) {
      all = List.copyOf(byTenant.values());
      byTenant.clear();
    }
    all.forEach(Subscriber::close);
  }
}
