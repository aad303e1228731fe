package io.cistern.redis.internal.topology;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.runtime.LazyStart;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.config.TenantUrl;
import io.cistern.redis.internal.connection.ConnectionListener;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.ClusterClient;
import io.lettuce.core.RedisURI;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The servers behind one tenant's URL, the connections to them, and the monitor that follows their
 * failovers. {@link Topologies} decides how long a topology lasts.
 */
final class RedisTopology implements ConnectionListener {
  final TenantUrl id;

  /** Guarded by the map of {@link Topologies}. */
  int users;

  /** What the servers are, or null until one of them has answered. */
  volatile @Nullable ServerMode mode;

  private final PoolContext context;
  private final Consumer<RedisTopology> release;
  private final Set<PooledRedisConnection> connections = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean rereading = new AtomicBoolean();
  private final LazyStart<SentinelMonitor> sentinels;
  private final LazyStart<ClusterMonitor> cluster;
  private volatile RedisAddress address;

  /**
   * Starts no monitor yet.
   *
   * @param release is called once for each connection that has closed
   */
  RedisTopology(
      TenantUrl id,
      RedisAddress first,
      PoolContext context,
      LazyNodeClient client,
      Consumer<RedisTopology> release) {
    this.id = id;
    this.context = context;
    this.release = release;
    address = first;
    sentinels =
        lazy(() -> new SentinelMonitor(context, client.get(), this::address, this::masterSwitched));
    cluster =
        lazy(() -> new ClusterMonitor(context, client.get(), this::address, this::rereadLogin));
  }

  private <T> LazyStart<T> lazy(Supplier<T> monitor) {
    return new LazyStart<>(
        monitor, () -> new IllegalStateException(Texts.nameOf(context.name()) + " is closed"));
  }

  /** Returns the address with the latest login. */
  private RedisAddress address() {
    return address;
  }

  void update(RedisAddress latest) {
    if (latest.url().equals(id.url())) {
      address = latest;
    }
  }

  private void rereadLogin() {
    if (rereading.compareAndSet(false, true)) {
      context.onWorker(
          () -> {
            try {
              update(context.resolve(id.tenant()));
            } catch (Exception e) {
              LOG.log(Level.DEBUG, "The login could not be read", context.mask(e));
            } finally {
              rereading.set(false);
            }
          });
    }
  }

  /** Returns the data nodes to try. With Sentinels, that is only the master which they name. */
  List<RedisURI> nodes(RedisAddress login) throws Exception {
    if (!login.usesSentinel()) {
      return login.seeds();
    }
    InetSocketAddress master = sentinels().master(context.live().connectTimeoutMillis());
    return List.of(login.node(master.getHostString(), master.getPort()));
  }

  SentinelMonitor sentinels() {
    return sentinels.get();
  }

  ClusterClient clusterClient() {
    return cluster.get().client();
  }

  /** Makes a connection that has yet to connect. The caller has acquired the topology for it. */
  PooledRedisConnection newConnection(ConnectionType type, RedisAddress login) {
    PooledRedisConnection made = new PooledRedisConnection(type, login, context, this);
    connections.add(made);
    return made;
  }

  @Override
  public void connectionClosed(PooledRedisConnection closed) {
    connections.remove(closed);
    release.accept(this);
  }

  @Override
  public void masterDemoted() {
    connections.stream()
        .filter(PooledRedisConnection::isReusable)
        .forEach(pooled -> pooled.retire(CloseReason.DEMOTED));
  }

  /** Writes that the old master still acknowledges are lost, so even borrowed connections end. */
  private void masterSwitched() {
    for (PooledRedisConnection pooled : connections) {
      if (pooled.type() != ConnectionType.SENTINEL) {
        pooled.retire(CloseReason.DEMOTED);
        pooled.closeSoon();
      }
    }
  }

  /** Does not wait for a monitor that is starting, since an event loop may be the caller. */
  CompletableFuture<Void> close() {
    SentinelMonitor sentinelMonitor = sentinels.ifStarted();
    ClusterMonitor clusterMonitor = cluster.ifStarted();
    return CompletableFuture.allOf(
        sentinelMonitor == null ? CompletableFuture.completedFuture(null) : sentinelMonitor.close(),
        clusterMonitor == null ? CompletableFuture.completedFuture(null) : clusterMonitor.close());
  }
}
