package io.cistern.redis.internal;

import io.lettuce.core.CredentialsProvider;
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

/**
 * A cluster's client, with a topology that follows a failover within seconds. Reloading the
 * topology connects to every node, so it asks one node for its short summary, and reloads when that
 * changes.
 */
final class ClusterWatch implements Lookout.Question {
  /** A stuck node holds up each reload for this long. */
  private static final Duration NODE_PATIENCE = Duration.ofSeconds(3);

  /** The nodes learn of a change at different moments. */
  private static final int RELOADS_PER_CHANGE = 2;

  /** A node's socket may be opened at any time, and must then find the login of that time. */
  private static final int SECONDS_BETWEEN_LOGIN_READS = 10;

  private static final int SECONDS_BETWEEN_BLIND_RELOADS = 10;

  private final ClusterClient client;
  private final RedisSettings settings;
  private final List<RedisURI> seeds;
  private final Deployment deployment;
  private final Lookout lookout;
  private final AtomicInteger reloadsDue = new AtomicInteger();
  private CompletableFuture<?> reload = CompletableFuture.completedFuture(null);
  private volatile List<String> summary = List.of();
  private final AtomicInteger asked = new AtomicInteger();

  ClusterWatch(NodeClient nodes, Deployment deployment, RedisSettings settings) {
    this.deployment = deployment;
    this.settings = settings;
    seeds = deployment.address().seeds();
    seeds.forEach(this::prepare);
    client = new ClusterClient(nodes.getResources(), seeds);
    try {
      client.setOptions(Options.cluster(settings, deployment.address().connectTimeout()));
      client.getPartitions();
      lookout = new Lookout(nodes, this, List.of());
    } catch (RuntimeException e) {
      Futures.forget(shutDownClient());
      throw e;
    }
  }

  /** Returns the client, whose new sockets get the connect timeout that is in force. */
  ClusterClient client() {
    Duration timeout = deployment.address().connectTimeout();
    if (!Options.hasConnectTimeout(client.getOptions(), timeout)) {
      client.setOptions(Options.cluster(settings, timeout));
      seeds.forEach(this::prepare);
    }
    return client;
  }

  private RedisURI prepare(RedisURI node) {
    node.setCredentialsProvider(CredentialsProvider.from(() -> deployment.address().credentials));
    node.setTimeout(Collections.min(List.of(deployment.address().connectTimeout(), NODE_PATIENCE)));
    return node;
  }

  @Override
  public RedisURI server() {
    List<RedisClusterNode> nodes = new ArrayList<>(client.getPartitions());
    Collections.shuffle(nodes);
    nodes.sort(Comparator.comparing(node -> node.is(NodeFlag.FAIL)));
    RedisURI chosen = nodes.get(0).getUri();
    return prepare(deployment.address().node(chosen.getHost(), chosen.getPort()));
  }

  @Override
  public CompletionStage<?> ask(RedisPubSubAsyncCommands<String, String> server) {
    if (asked.incrementAndGet() % SECONDS_BETWEEN_LOGIN_READS == 0) {
      deployment.rereadLogin();
    }
    return server.clusterInfo().exceptionally(this::withoutSummary).thenAccept(this::heard);
  }

  /** A user who may not run CLUSTER INFO gets a summary that changes now and then. */
  private String withoutSummary(Throwable failure) {
    if (String.valueOf(failure.getMessage()).startsWith("NOPERM")) {
      return String.valueOf(asked.get() / SECONDS_BETWEEN_BLIND_RELOADS);
    }
    throw new CompletionException(failure);
  }

  private void heard(String info) {
    List<String> now =
        info.lines().filter(line -> !line.matches("cluster_stats.*|cluster_my_epoch.*")).toList();
    if (!now.equals(summary)) {
      // At first too: something may have changed since the topology was loaded.
      reloadsDue.set(summary.isEmpty() ? 1 : RELOADS_PER_CHANGE);
      summary = now;
    }
    reloadIfDue();
  }

  @Override
  public void unanswered(Throwable failure) {
    deployment.rereadLogin();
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

  /** Lets a reload end first, or Lettuce would close its connections twice, and warn of each. */
  CompletableFuture<Void> close() {
    return lookout
        .close()
        .thenCompose(closed -> lastReload().handle((nothing, failure) -> client))
        .thenCompose(unused -> shutDownClient());
  }

  private CompletableFuture<Void> shutDownClient() {
    return client.shutdownAsync(0, 1, TimeUnit.SECONDS);
  }
}
