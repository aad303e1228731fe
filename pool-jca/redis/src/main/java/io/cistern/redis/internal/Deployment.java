package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.stats.CloseReason;
import io.lettuce.core.RedisURI;
import io.lettuce.core.internal.HostAndPort;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The servers behind one tenant's URL, and what watches them. It lasts while it has a link or a
 * connect under way; the connector's map counts those, and closes it after the last.
 */
final class Deployment {
  /** What tells deployments apart. The URL may hold a password, so it is never shown. */
  record Id(@Nullable String tenant, String url) {
    @Override
    public String toString() {
      return String.valueOf(tenant);
    }

    // Written out, since on Java 17 a record's generated methods keep its class loader alive.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Id that
          && url.equals(that.url)
          && Objects.equals(tenant, that.tenant);
    }

    @Override
    public int hashCode() {
      return Objects.hash(tenant, url);
    }
  }

  final Id id;

  /** Guarded by the connector's map. */
  int users;

  /** What the servers are, once one has said so. */
  volatile @Nullable Mode mode;

  private final RedisConnector connector;
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean rereading = new AtomicBoolean();
  private final ReentrantLock starting = new ReentrantLock();
  private volatile Address address;
  private volatile @Nullable SentinelWatch sentinels;
  private volatile @Nullable ClusterWatch cluster;

  Deployment(Id id, Address address, RedisConnector connector) {
    this.id = id;
    this.address = address;
    this.connector = connector;
  }

  /** The address with the latest login. */
  Address address() {
    return address;
  }

  void update(Address latest) {
    if (latest.url.equals(id.url())) {
      address = latest;
    }
  }

  void rereadLogin() {
    if (rereading.compareAndSet(false, true)) {
      connector.onWorker(
          () -> {
            try {
              update(connector.resolve(id.tenant()));
            } catch (Exception e) {
              LOG.log(Level.DEBUG, "The login could not be read", connector.mask(e));
            } finally {
              rereading.set(false);
            }
          });
    }
  }

  /** The data nodes to try, in order. */
  List<RedisURI> nodes(Address login) throws Exception {
    if (!login.usesSentinel()) {
      return login.seeds();
    }
    HostAndPort master = sentinels().master(connector.connectMillis());
    return List.of(login.node(master.getHostText(), master.getPort()));
  }

  SentinelWatch sentinels() {
    starting.lock();
    try {
      SentinelWatch watch = sentinels;
      if (watch == null) {
        // What the old master still acknowledges is lost, so even borrowed links end now.
        watch =
            new SentinelWatch(connector.client(Kind.PUBSUB), this::address, this::closeDataLinks);
        sentinels = watch;
      }
      return watch;
    } finally {
      starting.unlock();
    }
  }

  ClusterClient clusterClient() {
    starting.lock();
    try {
      ClusterWatch watch = cluster;
      if (watch == null) {
        watch = new ClusterWatch(connector.client(Kind.PUBSUB), this, connector.settings);
        cluster = watch;
      }
      return watch.client();
    } finally {
      starting.unlock();
    }
  }

  Link newLink(Kind kind, Address login) {
    Link link = new Link(kind, login, connector.acquire(id, login));
    links.add(link);
    return link;
  }

  void remove(Link link) {
    links.remove(link);
    connector.release(this);
  }

  void retireLinks(CloseReason reason) {
    links.stream().filter(link -> !link.isSpoiled()).forEach(link -> link.retire(reason));
  }

  private void closeDataLinks() {
    for (Link link : links) {
      if (link.kind != Kind.SENTINEL) {
        link.retire(CloseReason.DEMOTED);
        link.closeSoon();
      }
    }
  }

  LettuceResources resources() {
    return connector.pool.resources;
  }

  void countReset() {
    connector.pool.counts.sessionResets.increment();
  }

  CompletableFuture<Void> close() {
    SentinelWatch sentinelWatch = sentinels;
    ClusterWatch clusterWatch = cluster;
    return CompletableFuture.allOf(
        sentinelWatch == null ? CompletableFuture.completedFuture(null) : sentinelWatch.close(),
        clusterWatch == null ? CompletableFuture.completedFuture(null) : clusterWatch.close());
  }
}
