package io.cistern.servers.soak;

import io.cistern.servers.soak.app.Ledger;
import io.cistern.servers.soak.app.Requests;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Writes to the ledger and reads the latest write back. It keeps the history that tells what
 * asynchronous replication may lose from what the pool has lost. Times are {@link System#nanoTime}.
 */
final class Bookkeepers {
  static final List<String> TENANTS = List.of("sales", "wages");

  /** Writes are rare, since a tenant reads from the primary for a while after each. */
  private static final int READS_PER_WRITE = 25;

  record Write(String id, int port, long sentAt, long acknowledgedAt) {}

  /** A read that began after a write had been acknowledged, and did not find it. */
  record Miss(Write write, long answeredAt, Instant time) {}

  /**
   * @param formerPort the port of the former primary
   * @param syncedAt the standby had everything that was acknowledged by this time
   * @param promotedAt the promotion began
   * @param servedAt the pool had written to the new primary
   */
  record Failover(int formerPort, long syncedAt, long promotedAt, long servedAt) {
    boolean mayLose(Write write) {
      return write.port() == formerPort
          && write.acknowledgedAt() - syncedAt > 0
          && servedAt - write.sentAt() > 0;
    }

    boolean mayCause(Miss miss) {
      return mayLose(miss.write()) && miss.answeredAt() - promotedAt > 0;
    }
  }

  final Queue<Failover> failovers = new ConcurrentLinkedQueue<>();
  private final Queue<Write> writes = new ConcurrentLinkedQueue<>();
  private final Queue<Miss> misses = new ConcurrentLinkedQueue<>();
  private final Map<String, Write> latest = new ConcurrentHashMap<>();
  private final Customers customers;

  Bookkeepers(Customers customers) {
    this.customers = customers;
  }

  List<Step> all() {
    return Stream.concat(TENANTS.stream(), TENANTS.stream())
        .<Step>map(tenant -> dice -> work(tenant, dice))
        .toList();
  }

  private void work(String tenant, Random dice) throws Exception {
    Write write = latest.get(tenant);
    if (write == null || dice.nextInt(READS_PER_WRITE) == 0) {
      post(tenant);
    } else {
      noteMiss(write, customers.call(Ledger.class, "find", tenant, write.id()));
    }
    Thread.sleep(40);
  }

  /** Returns the port of the server that has acknowledged the write, or zero. */
  private int post(String tenant) throws Exception {
    String id = customers.newId("post", tenant);
    long sentAt = System.nanoTime();
    String answer = customers.call(Ledger.class, "post", tenant, id);
    if (!answer.startsWith(Requests.DONE)) {
      return 0;
    }
    int port = Integer.parseInt(answer.split(" ", -1)[2]);
    Write write = new Write(id, port, sentAt, System.nanoTime());
    writes.add(write);
    latest.put(tenant, write);
    noteMiss(write, answer);
    return port;
  }

  private void noteMiss(Write write, String answer) {
    if (answer.startsWith(Requests.DONE + " false")) {
      misses.add(new Miss(write, System.nanoTime(), Instant.now()));
    }
  }

  void awaitWritesTo(int port) {
    for (String tenant : TENANTS) {
      Soak.soon("a write of " + tenant + " to port " + port).until(() -> post(tenant) == port);
    }
  }

  List<Write> lost(Set<String> stored) {
    return writes.stream().filter(write -> !stored.contains(write.id())).toList();
  }

  List<Write> lostWithoutCause(Set<String> stored) {
    return lost(stored).stream()
        .filter(write -> failovers.stream().noneMatch(failover -> failover.mayLose(write)))
        .toList();
  }

  /** A read may miss a write only once a promotion has lost that write for good. */
  List<Miss> staleReads(Set<String> stored) {
    return misses.stream()
        .filter(
            miss ->
                stored.contains(miss.write().id())
                    || failovers.stream().noneMatch(failover -> failover.mayCause(miss)))
        .toList();
  }
}
