package io.cistern.test;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A Redis Cluster of three masters, which share the slots in their order. */
public final class RedisCluster implements AutoCloseable {
  private static final int MASTERS = 3;
  private static final int SLOTS = 16_384;

  private final List<Redis> nodes = new ArrayList<>();

  private RedisCluster() {}

  /** Returns once every node sees the whole cluster. A silent node fails after the timeout. */
  public static RedisCluster start(int replicasPerMaster, Duration nodeTimeout) {
    RedisCluster cluster = new RedisCluster();
    try {
      cluster.form(MASTERS * (1 + replicasPerMaster), nodeTimeout);
      return cluster;
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  /** The nodes that began as masters. */
  public List<Redis> masters() {
    return nodes.subList(0, MASTERS);
  }

  /** The nodes that began as replicas, in their masters' order. */
  public List<Redis> replicas() {
    return nodes.subList(MASTERS, nodes.size());
  }

  /** A URL that names the masters. */
  public String url() {
    return masters().stream()
        .map(node -> Ports.HOST + ":" + node.port())
        .collect(Collectors.joining(",", "redis://", ""));
  }

  private void form(int size, Duration nodeTimeout) {
    for (int i = 0; i < size; i++) {
      String bus = "" + Ports.free();
      Redis node =
          Redis.start(
              """
              cluster-enabled yes
              cluster-port %s
              cluster-node-timeout %d
              cluster-replica-validity-factor 0
              repl-diskless-sync-delay 0
              """
                  .formatted(bus, nodeTimeout.toMillis()),
              List.of());
      node.cli("cluster", "set-config-epoch", "" + (i + 1));
      if (i < MASTERS) {
        node.cli(
            "cluster",
            "addslotsrange",
            "" + i * SLOTS / MASTERS,
            "" + ((i + 1) * SLOTS / MASTERS - 1));
      }
      nodes.forEach(earlier -> earlier.cli("cluster", "meet", Ports.HOST, "" + node.port(), bus));
      nodes.add(node);
    }
    for (int i = MASTERS; i < size; i++) {
      String master = nodes.get(i % MASTERS).cli("cluster", "myid");
      await(nodes.get(i), "OK"::equals, "cluster", "replicate", master);
    }
    for (Redis node : nodes) {
      await(node, info -> info.contains("cluster_state:ok"), "cluster", "info");
      await(
          node,
          all -> all.lines().filter(line -> line.contains("slave")).count() == size - MASTERS,
          "cluster",
          "nodes");
    }
    replicas().forEach(node -> await(node, info -> info.contains("master_link_status:up"), "info"));
  }

  private static void await(Redis node, Predicate<String> wanted, String... command) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
    for (String reply = node.cli(command); !wanted.test(reply); reply = node.cli(command)) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("The cluster did not form: " + reply);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
    }
  }

  @Override
  public void close() {
    nodes.forEach(Redis::close);
  }
}
