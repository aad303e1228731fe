package io.cistern.servers.soak;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import io.cistern.servers.Heap;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.MBeanServerConnection;

/** Watches and steers the pools over the server's remote JMX. */
final class Operator {
  /** What the server holds while its pools are empty. Threads are counted by their kind of name. */
  record Footprint(long heapKilobytes, int threadCount, Map<String, Long> threads) {}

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
  List<String> largestClasses() throws Exception {
    return new Heap(beans).histogram().limit(30).toList();
  }

  Footprint footprint() throws Exception {
    MemoryMXBean memory = ManagementFactory.getPlatformMXBean(beans, MemoryMXBean.class);
    memory.gc();
    long kilobytes = memory.getHeapMemoryUsage().getUsed() / 1024;
    List<String> threads =
        Stream.of(
                ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class)
                    .dumpAllThreads(false, false))
            .filter(thread -> !isIdleWorker(thread))
            .map(ThreadInfo::getThreadName)
            .toList();
    return new Footprint(
        kilobytes,
        threads.size(),
        threads.stream()
            .collect(groupingBy(name -> name.replaceAll("[-\\d]", ""), TreeMap::new, counting())));
  }

  /**
   * WildFly's work manager keeps every thread that its busiest moment has needed, up to 100. The
   * adapter's worker also waits on such a thread for a second after its task.
   */
  private static boolean isIdleWorker(ThreadInfo thread) {
    return thread.getThreadName().startsWith("default-threads")
        && Stream.of(thread.getStackTrace())
            .map(StackTraceElement::getClassName)
            .noneMatch(type -> type.startsWith("io.cistern.") && !type.endsWith("Executor$Worker"));
  }
}
