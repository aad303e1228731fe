package io.cistern.servers.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cistern.servers.Applications;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.soak.Operator.Footprint;
import io.cistern.servers.soak.app.Meters;
import io.cistern.servers.soak.app.Requests;
import io.cistern.servers.soak.app.Shop;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import javax.management.remote.JMXConnector;
import org.assertj.core.api.SoftAssertions;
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
  private static final long HEAP_SLACK_KILOBYTES = 8 * 1024;

  /** The server's own thread pools do not shrink to exactly their old size. */
  private static final int THREAD_SLACK = 8;

  /** For the server's own work around a borrow. An outage lasts far longer. */
  private static final long BORROW_SLACK_MILLIS = 1000;

  private final Random random = new Random(SEED);
  private final Customers customers = new Customers();
  private final Bookkeepers bookkeepers = new Bookkeepers(customers);

  /** A run is long, so it reports every invariant that is broken. */
  private final SoftAssertions softly = new SoftAssertions();

  private Stores stores;
  private Replication replication;
  private SharedCap sharedCap;
  private Operator operator;
  private List<Faults> faults;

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
        Replication replicating = new Replication(bookkeepers);
        SharedCap sharing = new SharedCap(started);
        JMXConnector jmx = server.jmx()) {
      stores = started;
      replication = replicating;
      sharedCap = sharing;
      operator = new Operator(jmx.getMBeanServerConnection());
      deploy(server);
      softly.check(this::run);
      reportLoad();
      softly.check(this::checkBorrows);
      softly.check(this::checkWrites);
      softly.check(this::checkLedger);
      softly.check(this::checkSharedCap);
      softly.check(this::checkThatEachFeatureWasExercised);
      String log = server.log();
      softly
          .assertThat(log.contains(Stores.PASSWORD_PREFIX) || log.contains(replication.password()))
          .as("a password in the log")
          .isFalse();
      softly.assertAll();
    }
  }

  private void deploy(AppServer server) throws Exception {
    stores.bindPools(server);
    replication.bindPool(server);
    sharedCap.bindPool(server);
    server.deploy(
        Archives.export(
            Applications.withJpa(Applications.war("soak"), Map.of("notes", "jdbc/orders"))
                .addPackage(Requests.class.getPackage())));
    faults =
        List.of(
            stores.faults(),
            replication.faults(operator.pool("ledger")),
            sharedCap.faults(operator.pool("stock")));
    soon("the first reads of generated ids")
        .until(
            () -> Applications.call("soak", Shop.class, "readFirstIds", Stores.TENANTS.get(0)),
            Requests.DONE::equals);
    awaitService();
    // The first borrows load classes, which is no wait for a connection.
    meter("takeSlowestBorrow");
  }

  private void run() {
    try {
      storm(LENGTH.dividedBy(10));
      Footprint before = operator.footprint();
      System.out.println("After the warm-up: " + before);
      storm(LENGTH);
      soon("heap and threads to be back at " + before)
          .pollInterval(Duration.ofSeconds(5))
          .untilAsserted(() -> assertThatItIsBackAt(before));
    } catch (Exception e) {
      e.printStackTrace(System.out);
      throw new AssertionError("The run has not ended in good order: " + e, e);
    }
  }

  /** The load goes on until the last fault has ended. A thread that fails ends the storm. */
  private void storm(Duration length) throws Exception {
    long end = System.nanoTime() + length.toNanos();
    List<Step> load = new ArrayList<>(customers.all());
    load.addAll(bookkeepers.all());
    load.add(operator::meddle);
    AtomicBoolean over = new AtomicBoolean();
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<Future<?>> loading = start(threads, load, () -> true, over);
      for (Future<?> each : start(threads, faults, () -> System.nanoTime() - end < 0, over)) {
        each.get();
      }
      over.set(true);
      for (Future<?> each : loading) {
        each.get();
      }
    } finally {
      threads.shutdown();
      threads.awaitTermination(5, TimeUnit.MINUTES);
    }
    settle();
  }

  private List<Future<?>> start(
      ExecutorService threads,
      List<? extends Step> steps,
      BooleanSupplier due,
      AtomicBoolean over) {
    List<Future<?>> running = new ArrayList<>();
    for (Step step : steps) {
      Random dice = new Random(random.nextLong());
      running.add(
          threads.submit(
              () -> {
                try {
                  while (due.getAsBoolean() && !over.get()) {
                    step.take(dice);
                  }
                  return null;
                } catch (Exception | AssertionError e) {
                  over.set(true);
                  throw e;
                }
              }));
    }
    return running;
  }

  private void awaitService() {
    customers.awaitService();
    replication.awaitService();
  }

  private void settle() {
    sharedCap.stopMember();
    awaitService();
    soon("recovery to finish").until(stores::preparedTransactions, count -> count == 0);
    soon("every connection to close")
        .until(
            () ->
                List.of(
                    (long) operator.empty(),
                    stores.connections(),
                    replication.connections(),
                    sharedCap.connections()),
            List.of(0L, 0L, 0L, 0L)::equals);
  }

  private void assertThatItIsBackAt(Footprint before) throws Exception {
    Footprint now = operator.footprint();
    System.out.println("At the end: " + now);
    long mostHeap = before.heapKilobytes() + HEAP_SLACK_KILOBYTES;
    assertThat(now.heapKilobytes())
        .as("the heap: %s", now.heapKilobytes() < mostHeap ? "" : operator.largestClasses())
        .isLessThan(mostHeap);
    assertThat(now.threadCount())
        .as("threads")
        .isLessThanOrEqualTo(before.threadCount() + THREAD_SLACK);
  }

  private void reportLoad() {
    System.out.printf("Seed %d, %s%n", SEED, LENGTH);
    faults.forEach(struck -> System.out.println("Faults: " + struck));
    System.out.println("MBean operations: " + operator.operations);
    System.out.println("Acknowledged: " + customers.successes);
    customers.failures.forEach(
        (kind, count) ->
            System.out.printf("Failed %d, as %.200s%n", count, customers.firstFailures.get(kind)));
  }

  private void checkBorrows() throws Exception {
    String slowest = meter("takeSlowestBorrow");
    System.out.println("Slowest borrow: " + slowest);
    softly.assertThat(customers.wrongAnswers).as("wrong answers").isEmpty();
    softly
        .assertThat(Long.parseLong(slowest.split(" ", -1)[0]))
        .as("the slowest borrow: %s", slowest)
        .isLessThan(Stores.MAX_WAIT_MILLIS + BORROW_SLACK_MILLIS);
  }

  private void checkWrites() throws SQLException {
    Set<String> stored = new HashSet<>();
    for (String tenant : Stores.TENANTS) {
      collect(tenant, stores.rows(tenant), stored);
      collect(tenant, stores.pushes(tenant), stored);
    }
    collect(Stores.STOCK, stores.rows(Stores.STOCK), stored);
    System.out.println("Stored: " + stored.size());
    softly
        .assertThat(customers.acknowledged.stream().filter(id -> !stored.contains(id)))
        .as("lost writes")
        .isEmpty();
    softly
        .assertThat(stored.stream().filter(id -> id.startsWith(Requests.ABANDONED)))
        .as("writes that were never committed")
        .isEmpty();
    Map<String, Integer> balance = new HashMap<>();
    stored.stream().filter(id -> id.startsWith("audited")).forEach(id -> balance.put(id, 1));
    stores.rows("audit").forEach(id -> balance.merge(id, -1, Integer::sum));
    balance.values().removeIf(difference -> difference == 0);
    softly.assertThat(balance).as("transactions that are in only one of their databases").isEmpty();
  }

  private void collect(String tenant, List<String> own, Set<String> stored) {
    softly
        .assertThat(own.stream().filter(id -> !id.contains(":" + tenant + ":")))
        .as("others' writes in " + tenant)
        .isEmpty();
    softly.assertThat(own.stream().filter(id -> !stored.add(id))).as("repeated writes").isEmpty();
  }

  private void checkLedger() throws SQLException {
    Set<String> stored = new HashSet<>();
    for (String tenant : Bookkeepers.TENANTS) {
      collect(tenant, replication.rows(tenant), stored);
    }
    System.out.printf(
        "Ledger: %d stored, %d lost with a former primary%n",
        stored.size(), bookkeepers.lost(stored).size());
    softly
        .assertThat(bookkeepers.lostWithoutCause(stored))
        .as("lost writes that no failover explains")
        .isEmpty();
    softly.assertThat(bookkeepers.staleReads(stored)).as("stale reads").isEmpty();
  }

  private void checkSharedCap() {
    int most = sharedCap.sessions.most();
    System.out.printf(
        "Shared cap of %d: at most %d sessions in %d samples%n",
        SharedCap.CAP, most, sharedCap.sessions.samples());
    softly
        .assertThat(most)
        .as("the most sessions under the shared cap")
        .isBetween(SharedCap.CAP_LESS_HEADROOM, SharedCap.CAP);
  }

  private void checkThatEachFeatureWasExercised() throws Exception {
    Map<String, Integer> counts = new LinkedHashMap<>();
    for (Meters.Event event : Meters.Event.values()) {
      counts.put(event.name(), Integer.valueOf(meter("countOf", event.name())));
    }
    counts.put("FAILOVER", bookkeepers.failovers.size());
    counts.put("SHARE_MOVED_TO_MEMBER", sharedCap.movesToMember);
    counts.put("SHARE_MOVED_TO_SERVER", sharedCap.movesToServer);
    System.out.println("Exercised: " + counts);
    counts.forEach((event, count) -> softly.assertThat(count).as(event).isPositive());
  }

  private static String meter(String method, String... arguments) throws Exception {
    return Applications.call("soak", Meters.class, method, arguments);
  }

  static ConditionFactory soon(String what) {
    return await(what).atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).pollInSameThread();
  }
}
