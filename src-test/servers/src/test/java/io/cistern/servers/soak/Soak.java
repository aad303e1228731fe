package io.cistern.servers.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.servers.Applications;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.soak.Operator.Footprint;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.management.remote.JMXConnector;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Load, faults and an operator, all at once and for long. Its name keeps it out of the ordinary
 * build; docs/testing.md has the command.
 */
class Soak {
  private static final Duration LENGTH = Duration.ofSeconds(Long.getLong("soak.seconds", 1200));
  private static final long SEED = Long.getLong("soak.seed", 1);
  private static final int CUSTOMERS = 8;
  private static final long HEAP_SLACK_KILOBYTES = 8 * 1024;

  /** The server's own thread pools do not shrink to exactly their old size. */
  private static final int THREAD_SLACK = 8;

  private final Random random = new Random(SEED);
  private final Customers customers = new Customers();
  private final Map<String, Integer> struck = new TreeMap<>();
  private final List<String> deck = new ArrayList<>();
  private Stores stores;
  private Operator operator;

  private interface Step {
    void take(Random random) throws Exception;
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void nothingIsLostRepeatedInheritedLateOrLeaked() throws Exception {
    // A collection that leaves nothing behind, so that two readings of the heap can be compared.
    System.setProperty(
        "server.jvmOptions",
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:SoftRefLRUPolicyMSPerMB=0 -XX:MarkSweepAlwaysCompactCount=1"
            // Frequent scans, for the commits that a fault leaves in doubt.
            + " -DRecoveryEnvironmentBean.periodicRecoveryPeriod=4"
            + " -DRecoveryEnvironmentBean.recoveryBackoffPeriod=1");
    AppServer server = AppServer.current();
    try (Stores started = new Stores();
        JMXConnector jmx = server.jmx()) {
      stores = started;
      stores.bindPools(server);
      server.deploy(
          Archives.export(
              Applications.withJpa(Applications.war("soak"), Map.of("notes", "jdbc/orders"))
                  .addClass(Shop.class)));
      operator = new Operator(jmx.getMBeanServerConnection());
      awaitService();
      slowestBorrow(); // The first borrows load classes, which is no wait for a connection.

      storm(LENGTH.dividedBy(10));
      settle();
      Footprint before = operator.footprint();
      storm(LENGTH);
      settle();

      String slowest = slowestBorrow();
      report(before, slowest);
      assertThat(customers.wrongAnswers).isEmpty();
      assertThatEachWriteIsThereOnce();
      assertThat(Long.parseLong(slowest.split(" ", -1)[0]))
          .as("the slowest borrow: %s", slowest)
          .isLessThan(Shop.MAX_WAIT_MILLIS + Shop.SLACK_MILLIS);
      assertThat(server.log().contains(Stores.PASSWORD_PREFIX))
          .as("a password in the log")
          .isFalse();
      soon("heap and threads to be back at " + before)
          .pollInterval(Duration.ofSeconds(5))
          .untilAsserted(() -> assertThatItIsBackAt(before));
    }
  }

  private void storm(Duration length) throws Exception {
    long end = System.nanoTime() + length.toNanos();
    List<Step> actors = new ArrayList<>(Collections.nCopies(CUSTOMERS, customers::sendAny));
    actors.add(operator::meddle);
    actors.add(this::strike);
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<Future<?>> running = new ArrayList<>();
      for (Step actor : actors) {
        Random own = new Random(random.nextLong());
        running.add(threads.submit(() -> repeat(actor, own, end)));
      }
      for (Future<?> each : running) {
        each.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static Void repeat(Step step, Random random, long end) throws Exception {
    while (System.nanoTime() - end < 0) {
      step.take(random);
    }
    return null;
  }

  /** Deals the faults like cards, so that each comes before any comes again. */
  private void strike(Random dice) throws Exception {
    if (deck.isEmpty()) {
      deck.addAll(stores.faults().keySet());
      Collections.shuffle(deck, dice);
    }
    Thread.sleep(dice.nextInt(1000, 4000));
    String fault = deck.remove(0);
    System.out.println(Instant.now() + " " + fault);
    stores.faults().get(fault).strike();
    struck.merge(fault, 1, Integer::sum);
  }

  private void awaitService() {
    for (String request : Customers.REQUESTS) {
      for (String tenant : Stores.TENANTS) {
        soon(request + " of " + tenant)
            .until(() -> customers.send(request, tenant), Shop.DONE::equals);
      }
    }
  }

  private void settle() {
    awaitService();
    soon("recovery to finish").until(stores::preparedTransactions, count -> count == 0);
    soon("every connection to close")
        .until(
            () -> List.of((long) operator.empty(), stores.connections()), List.of(0L, 0L)::equals);
  }

  private void assertThatEachWriteIsThereOnce() throws SQLException {
    List<String> stored = new ArrayList<>();
    for (String tenant : Stores.TENANTS) {
      List<String> own = new ArrayList<>(stores.rows(tenant));
      own.addAll(stores.pushes(tenant));
      assertThat(own.stream().filter(id -> !id.contains(":" + tenant + ":")))
          .as("others' writes in " + tenant)
          .isEmpty();
      stored.addAll(own);
    }
    Set<String> distinct = new HashSet<>();
    assertThat(stored.stream().filter(id -> !distinct.add(id))).as("repeated writes").isEmpty();
    assertThat(customers.acknowledged.stream().filter(id -> !distinct.contains(id)))
        .as("lost writes")
        .isEmpty();
    assertThat(stored.stream().filter(id -> id.startsWith(Shop.ABANDONED)))
        .as("writes that were never committed")
        .isEmpty();
    Map<String, Integer> balance = new HashMap<>();
    stored.stream().filter(id -> id.startsWith("audited")).forEach(id -> balance.put(id, 1));
    stores.rows("audit").forEach(id -> balance.merge(id, -1, Integer::sum));
    balance.values().removeIf(difference -> difference == 0);
    assertThat(balance).as("transactions that are in only one of their databases").isEmpty();
  }

  private void assertThatItIsBackAt(Footprint before) throws Exception {
    Footprint now = operator.footprint();
    System.out.println("After: " + now);
    assertThat(now.heapKilobytes()).isLessThan(before.heapKilobytes() + HEAP_SLACK_KILOBYTES);
    assertThat(now.threads()).isLessThanOrEqualTo(before.threads() + THREAD_SLACK);
  }

  private void report(Footprint before, String slowest) {
    System.out.printf(
        "Seed %d, %s%nFaults: %s%nMBean operations: %d%nAcknowledged: %d%nFailed: %s%nSlowest borrow: %s%nBefore: %s%n",
        SEED,
        LENGTH,
        struck,
        operator.operations,
        customers.acknowledged.size(),
        customers.failures,
        slowest,
        before);
  }

  private static String slowestBorrow() throws Exception {
    return Applications.call("soak", Shop.class, "takeSlowestBorrow");
  }

  private static ConditionFactory soon(String what) {
    return await(what).atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).pollInSameThread();
  }
}
