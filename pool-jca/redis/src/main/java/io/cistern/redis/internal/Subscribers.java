package io.cistern.redis.internal;

import io.cistern.redis.Subscription;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The {@link Subscriber} of each tenant that has a subscription. The monitor guards the map. */
final class Subscribers {
  private final RedisPool pool;
  private final Map<@Nullable String, Subscriber> byTenant = new HashMap<>();

  Subscribers(RedisPool pool) {
    this.pool = pool;
  }

  Subscription subscribe(
      @Nullable String tenant, Topic topic, BiConsumer<byte[], byte[]> listener) {
    LettuceResources.requireMayWait();
    Mailbox mailbox = new Mailbox(pool, tenant, listener, closed -> remove(tenant, topic, closed));
    Subscriber subscriber;
    synchronized (this) {
      pool.requireRunning();
      subscriber = byTenant.computeIfAbsent(tenant, first -> new Subscriber(pool, tenant));
      subscriber.add(topic, mailbox);
    }
    try {
      subscriber.confirm(topic);
      return mailbox;
    } catch (RuntimeException e) {
      mailbox.close();
      throw e;
    } finally {
      pool.resources.leaveThread();
    }
  }

  private void remove(@Nullable String tenant, Topic topic, Mailbox mailbox) {
    Subscriber emptied;
    synchronized (this) {
      Subscriber subscriber = byTenant.get(tenant);
      emptied =
          subscriber != null && subscriber.remove(topic, mailbox) ? byTenant.remove(tenant) : null;
    }
    if (emptied != null) {
      emptied.close();
    }
    pool.resources.leaveThread();
  }

  synchronized int count() {
    return byTenant.size();
  }

  void close() {
    List<Subscriber> all;
    synchronized (this) {
      all = List.copyOf(byTenant.values());
      byTenant.clear();
    }
    all.forEach(Subscriber::close);
  }
}
