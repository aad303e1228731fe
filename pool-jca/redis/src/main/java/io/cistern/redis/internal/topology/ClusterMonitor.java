package io.cistern.redis.internal.topology;

import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.lettuce.ClusterClient;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceOptions;
import io.cistern.redis.internal.lettuce.Logins;
import io.cistern.redis.internal.lettuce.NodeClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * Keeps a cluster client's topology within seconds of a failover. Reloading the topology connects
 * to every node, so the monitor asks one node for its short summary, and reloads only when the
 * summary changes.
 */
final class ClusterMonitor implements TopologyPoller.Query {
  /** A stuck node holds up each reload for this long. */
  private static final Duration NODE_TIMEOUT = Duration.ofSeconds(3);

  /** One reload may miss a change, since the nodes learn of it at different moments. */
  private static final int RELOADS_PER_CHANGE = 2;

  /** A node's socket may be opened at any time, and then needs the current login. */
  private static final int SECONDS_BETWEEN_LOGIN_READS = 10;

  private static final int SECONDS_BETWEEN_BLIND_RELOADS = 10;

  private final ClusterClient client;
  private final LettuceOptions options;
  private final List<RedisURI> seeds;
  private final Supplier<RedisAddress> address;
  private final Runnable rereadLogin;
  private final TopologyPoller poller;
  private final AtomicInteger reloadsDue = new AtomicInteger();
  private CompletableFuture<?> reload = CompletableFuture.completedFuture(null);
  private volatile List<String> summary = List.of();
  private final AtomicInteger asked = new AtomicInteger();

  ClusterMonitor(
      PoolContext context, NodeClient nodes, Supplier<RedisAddress> address, Runnable rereadLogin) {
    this.address = address;
    this.rereadLogin = rereadLogin;
    options = context.options();
    seeds = address.get().seeds();
    seeds.forEach(this::prepare);
    client = new ClusterClient(context.resources().get(), seeds);
    try {
      client.setOptions(options.cluster(address.get().connectTimeout()));
      client.getPartitions();
      poller = new TopologyPoller(context.resources().scheduler(), nodes, this, List.of());
    } catch (RuntimeException e) {
      Futures.forget(shutDownClient());
      throw e;
    }
  }

  /** Returns the client, whose new sockets get the connect timeout that is in force. */
  ClusterClient client() {
    Duration timeout = address.get().connectTimeout();
    if (!LettuceOptions.hasConnectTimeout(client.getOptions(), timeout)) {
      client.setOptions(options.cluster(timeout));
      seeds.forEach(this::prepare);
    }
    return client;
  }

  private RedisURI prepare(RedisURI node) {
    Logins.set(node, () -> address.get().credentials());
    node.setTimeout(Collections.min(List.of(address.get().connectTimeout(), NODE_TIMEOUT)));
    return node;
  }

  @Override
  public RedisURI server() {
    List<RedisClusterNode> nodes = new ArrayList<>(client.getPartitions());
    Collections.shuffle(nodes);
    nodes.sort(Comparator.comparing(node -> node.is(NodeFlag.FAIL)));
    RedisURI chosen = nodes.get(0).getUri();
    return prepare(address.get().node(chosen.getHost(), chosen.getPort()));
  }

  @Override
  public CompletionStage<?> ask(RedisPubSubAsyncCommands<String, String> server) {
    if (asked.incrementAndGet() % SECONDS_BETWEEN_LOGIN_READS == 0) {
      rereadLogin.run();
    }
    return server.clusterInfo().exceptionally(this::withoutSummary).thenAccept(this::onSummary);
  }

  /** A user who may not run CLUSTER INFO gets a summary that changes now and then. */
  private String withoutSummary(Throwable failure) {
    if (String.valueOf(failure.getMessage()).startsWith("NOPERM")) {
      return String.valueOf(asked.get() / SECONDS_BETWEEN_BLIND_RELOADS);
    }
    throw new CompletionException(failure);
  }

  private void onSummary(String info) {
    List<String> now =
        info.lines().filter(line -> !line.matches("cluster_stats.*|cluster_my_epoch.*")).toList();
    if (!now.equals(summary)) {
      // The first summary counts too, since the cluster may have changed after the first load.
      reloadsDue.set(summary.isEmpty() ? 1 : RELOADS_PER_CHANGE);
      summary = now;
    }
    reloadIfDue();
  }

  @Override
  public void unanswered(Throwable failure) {
    rereadLogin.run();
    reloadsDue.set(RELOADS_PER_CHANGE);
    reloadIfDue();
  }

  private synchronized void reloadIfDue() {
    if (reloadsDue.get() > 0 && reload.isDone()) {
      reloadsDue.decrementAndGet();
      reload = client.refreshPartitionsAsync().toCompletableFuture();
    }
  }

  private synchronized CompletableFuture<?> lastReload() {
    return reload;
  }

  /**
   * Lets a reload end first. Lettuce would otherwise close its connections twice, and warn of each.
   */
  CompletableFuture<Void> close() {
    return poller
        .close()
        .thenCompose(closed -> lastReload().handle((nothing, failure) -> client))
        .thenCompose(unused -> shutDownClient());
  }

  private CompletableFuture<Void> shutDownClient() {
    return client.shutdownAsync(0, 1, TimeUnit.SECONDS);
  }
}
