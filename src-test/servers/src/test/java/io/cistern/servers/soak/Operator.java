package io.cistern.servers.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import javax.management.JMX;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;

/** Watches and steers the pools over the server's remote JMX. */
final class Operator {
  /** What the server holds while its pools are empty. */
  record Footprint(long heapKilobytes, int threads) {}

  private static final List<String> POOLS =
      List.of("orders", "plain", "audit", "lent", "ledger", "stock", "events");

  private final MBeanServerConnection beans;
  private final List<PoolMXBean> pools;
  int operations;

  Operator(MBeanServerConnection beans) {
    this.beans = beans;
    pools = POOLS.stream().map(this::pool).toList();
  }

  PoolMXBean pool(String name) {
    return JMX.newMXBeanProxy(beans, ObjectNames.pool(name, 1), PoolMXBean.class);
  }

  void meddle(Random random) throws InterruptedException {
    PoolMXBean pool = pools.get(random.nextInt(pools.size()));
    switch (random.nextInt(7)) {
      case 0 -> pool.evict();
      case 1 -> pool.clear();
      case 2 -> pool.setMaxTotal(3 + random.nextInt(Stores.CAP - 2));
      case 3 ->
          pool.listConnections().stream().findFirst().ifPresent(first -> close(pool, first.id()));
      case 4 -> pool.listConnectionsWithStacks();
      case 5 -> pool.resetStatistics();
      default -> {
        pool.suspend();
        Thread.sleep(200);
        pool.resume();
      }
    }
    operations++;
    for (PoolMXBean each : pools) {
      PoolStatus status = each.getStatus();
      assertThat(List.of(status.numActive(), status.numIdle(), status.numTotal()))
          .as("%s", status)
          .allMatch(count -> count >= 0 && count <= Stores.CAP);
    }
    Thread.sleep(300);
  }

  private static void close(PoolMXBean pool, long id) {
    try {
      pool.closeConnection(id);
    } catch (IllegalArgumentException closedMeanwhile) {
      assertThat(pool.listConnections()).noneMatch(connection -> connection.id() == id);
    }
  }

  /** Clears every pool, and returns how many connections and waiters they still count. */
  int empty() {
    pools.forEach(PoolMXBean::clear);
    return pools.stream().mapToInt(pool -> pool.getNumTotal() + pool.getNumWaiters()).sum();
  }

  /** The classes that take the most heap, to name a leak. */
  String largestClasses() throws Exception {
    Object histogram =
        beans.invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"),
            "gcClassHistogram",
            new Object[] {new String[0]},
            new String[] {String[].class.getName()});
    return histogram.toString().lines().limit(30).collect(Collectors.joining("\n"));
  }

  Footprint footprint() throws Exception {
    MemoryMXBean memory = ManagementFactory.getPlatformMXBean(beans, MemoryMXBean.class);
    memory.gc();
    return new Footprint(
        memory.getHeapMemoryUsage().getUsed() / 1024,
        ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class).getThreadCount());
  }
}
