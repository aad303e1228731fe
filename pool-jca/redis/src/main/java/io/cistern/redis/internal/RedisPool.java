package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.cistern.KeyScope;
import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.management.ManagedPool;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.SettingsBean;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.redis.RedisConnectionFactory;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A running Redis pool: the engine, and what the templates of all its tenants share. */
public final class RedisPool implements AutoCloseable {

  private static final int MOST_DEAD_IN_A_ROW = 1000;

  final String name;
  final RedisSettings settings;
  final Endpoints endpoints;
  final RedisConnector connector;
  final LettuceResources resources;
  final Transactions transactions;
  final KeyedPool<RedisKey, Link> engine;
  final RedisCounts counts = new RedisCounts();
  final SharedLines sharedLines;
  final Subscribers subscribers;
  final OwnClients ownClients = new OwnClients(this);
  final LongLeasePermits permits = new LongLeasePermits(this);
  final ClusterTenants clusterTenants = new ClusterTenants();

  private final ManagedPool<RedisKey, Link> managed;
  private final TenantFactory factory;

  private volatile boolean running;

  /**
   * Starts a pool. No thread of Lettuce's starts before its first connect.
   *
   * @param loader finds the classes that the settings name
   * @param transactions is asked only with {@code jta=true}
   * @throws io.cistern.SettingsException if the settings cannot be used
   */
  public RedisPool(
      Configuration<RedisSettings> configuration,
      ClassLoader loader,
      PoolRuntime runtime,
      LettuceResources resources,
      Transactions transactions) {
    settings = configuration.values();
    name = settings.poolName();
    this.resources = resources;
    this.transactions = settings.jta() ? transactions : Transactions.NONE;
    endpoints = new Endpoints(settings, loader);
    endpoints.secrets().add(settings.sentinelPassword());
    connector = new RedisConnector(this, runtime);
    sharedLines = new SharedLines(this);
    subscribers = new Subscribers(this);
    factory = new TenantFactory(this, null);
    try {
      managed =
          ManagedPool.start(
              "Redis", configuration, endpoints.secrets(), connector, counts, runtime);
    } catch (RuntimeException | Error e) {
      endpoints.close();
      throw e;
    }
    engine = managed.engine();
    running = true;
    // Loading the default codec marks the thread, which had better not be a borrower's.
    requireNonNull(StringCodec.UTF8);
    resources.leaveThread();
    String url = settings.url();
    if (url != null && !endpoints.needsKey() && settings.initialSize() + settings.minIdle() > 0) {
      boolean cluster = RedisUrls.namesSeveralNodes(RedisUrls.parse(url));
      engine.pin(new RedisKey(null, cluster ? Kind.CLUSTER : Kind.STANDALONE));
    }
  }

  /** The factory that applications use. */
  public RedisConnectionFactory factory() {
    return factory;
  }

  /** The settings in force, and the way to change them. */
  public SettingsBean.Live live() {
    return managed;
  }

  PoolSettings liveSettings() {
    return connector.live;
  }

  /** Closes the idle connections now, and the borrowed ones when they come back. */
  public void clear() {
    engine.clear(CloseReason.CLEARED);
  }

  /** Throws unless Redis answers. A pool with tenants and no current one has nobody to ask. */
  public void ping() {
    if (!endpoints.needsKey() || KeyScope.currentKey() != null) {
      sharedLines.call(factory.tenant(), RedisClusterAsyncCommands::ping);
    }
  }

  Handle<?> borrow(RedisKey key, RedisCodec<?, ?> codec) {
    requireNonNull(codec, "codec");
    Slot<Link> idle = engine.tryBorrow(key);
    return handle(key, idle != null && isFit(idle) ? idle : borrowSlot(key, deadline()), codec);
  }

  /** Returns the deadline for all the waits of a call that begins now. */
  Deadline deadline() {
    return engine.borrowDeadline(System.nanoTime());
  }

  Handle<?> borrow(RedisKey key, RedisCodec<?, ?> codec, Deadline deadline) {
    return handle(key, borrowSlot(key, deadline), codec);
  }

  private static Handle<?> handle(RedisKey key, Slot<Link> slot, RedisCodec<?, ?> codec) {
    return switch (key.kind()) {
      case STANDALONE -> new ForwardingStandaloneHandle(slot, codec);
      case PUBSUB -> new ForwardingPubSubHandle(slot, codec);
      case MASTER_REPLICA -> new ForwardingMasterReplicaHandle(slot, codec);
      case SENTINEL -> new ForwardingSentinelHandle(slot, codec);
      case CLUSTER -> new ForwardingClusterHandle(slot, codec);
      case SHARED -> throw new IllegalArgumentException("The shared connection has no handle");
    };
  }

  /** Borrows the type of connection that the tenant's commands go over: standalone or cluster. */
  Handle<?> borrowForData(@Nullable String tenant, RedisCodec<?, ?> codec, Deadline deadline) {
    LettuceResources.requireMayWait();
    boolean cluster = clusterTenants.isCluster(tenant);
    try {
      return borrow(
          new RedisKey(tenant, cluster ? Kind.CLUSTER : Kind.STANDALONE), codec, deadline);
    } catch (RedisConnectionException e) {
      // A connect that found the other kind of server has recorded that before it failed.
      if (clusterTenants.isCluster(tenant) == cluster) {
        throw e;
      }
      return borrow(
          new RedisKey(tenant, cluster ? Kind.STANDALONE : Kind.CLUSTER), codec, deadline);
    }
  }

  /** However many dead connections it meets, it ends within one {@code maxWaitMillis}. */
  Slot<Link> borrowSlot(RedisKey key, Deadline deadline) {
    try {
      for (int attempt = 0; attempt < MOST_DEAD_IN_A_ROW; attempt++) {
        Slot<Link> slot = engine.tryBorrow(key);
        slot =
            slot != null ? slot : engine.borrow(key, Duration.ofMillis(deadline.millisLeft() + 1));
        if (isFit(slot)) {
          return slot;
        }
      }
    } catch (BorrowException e) {
      throw e.kind() == BorrowException.Kind.INTERRUPTED
          ? new RedisCommandInterruptedException(e)
          : new RedisConnectionException(e.getMessage(), e.getCause());
    }
    throw new RedisConnectionException(
        Texts.nameOf(name) + ": the server closes each connection as soon as it is open");
  }

  /** Lettuce knows at once of a socket that has closed, so that costs no validation. */
  private static boolean isFit(Slot<Link> slot) {
    Link link = slot.connection();
    link.lentFrom(slot);
    return !(link.isSpoiled() && slot.revoke(slot.lease(), CloseReason.BROKEN));
  }

  void requireRunning() {
    if (!running) {
      throw new RedisConnectionException(Texts.nameOf(name) + " is closed");
    }
  }

  /** Waits a bounded time for borrowed connections, names their holders, and closes everything. */
  @Override
  public void close() {
    managed.close();
  }

  /** The engine has closed, through {@link #close} or with its runtime. */
  void closed() {
    running = false;
    subscribers.close();
    ownClients.close();
    endpoints.close();
  }
}
