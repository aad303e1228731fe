package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Programs;
import io.cistern.test.Relay;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A pool on PostgreSQL in a JVM of its own, which is frozen or runs out of memory. */
class TroubledJvmTest extends PoolFixture {
  private Process jvm;
  private BufferedReader answers;

  TroubledJvmTest() {
    super(postgres());
  }

  /** Runs each line of its input as a query on several threads, and prints how many failed. */
  public static final class Client {
    static final int THREADS = 8;
    static final long SILENCE_MILLIS = 4000;

    private Client() {}

    public static void main(String[] arguments) throws Exception {
      CisternDataSource pool = new CisternDataSource();
      pool.setUrl(arguments[0] + "?ApplicationName=troubled");
      pool.setUsername(arguments[1]);
      pool.setPassword(arguments[2]);
      pool.setSilentServerMillis(SILENCE_MILLIS);
      BufferedReader input =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        String sql = line;
        AtomicInteger succeeded = new AtomicInteger();
        Runnable request =
            () -> {
              try {
                query(pool, sql);
                succeeded.incrementAndGet();
              } catch (SQLException | OutOfMemoryError e) {
                // The request counts as failed.
              }
            };
        List<Thread> threads = Stream.generate(() -> new Thread(request)).limit(THREADS).toList();
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
          thread.join();
        }
        System.out.println(THREADS - succeeded.get());
      }
    }
  }

  @AfterEach
  void endTheJvm() {
    jvm.destroyForcibly();
  }

  @Test
  void connectionsThatDiedWhileTheJvmWasFrozenAreValidated() throws Exception {
    startJvm();
    assertThat(failuresOf("select pg_sleep(0.3)")).isZero();
    assertThat(failuresOf("select pg_sleep(0.01)")).isZero();
    signal("-STOP");
    dropConnections();
    awaitSuspicion();

    send("select 1");
    signal("-CONT");

    assertThat(answers.readLine()).isEqualTo("0");
  }

  @Test
  void aPauseOfTheJvmDoesNotPassForASilentServer() throws Exception {
    startJvm();
    String table = newTable();
    try (Connection locker = database.connect()) {
      locker.setAutoCommit(false);
      execute(locker, "lock " + table);
      send("select count(*) from " + table);
      String waiting = "select count(*) from pg_locks where not granted";
      eventually(() -> assertThat(database.query(waiting)).isEqualTo("" + Client.THREADS));
      relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);
      relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
    }
    // The next connection is the pool's question, which is under way during the pause.
    int before = relay.accepted();
    eventually(() -> assertThat(relay.accepted()).isGreaterThan(before));
    signal("-STOP");
    long start = System.nanoTime();
    eventually(
        () ->
            assertThat((System.nanoTime() - start) / 1_000_000)
                .isGreaterThan(Client.SILENCE_MILLIS));

    signal("-CONT");
    relay.heal();

    assertThat(answers.readLine()).isEqualTo("0");
  }

  @Test
  void thePoolRecoversAfterQueriesHaveFilledTheHeap() throws Exception {
    startJvm();
    assertThat(failuresOf("select 1")).isZero();
    assertThat(failuresOf("select repeat('x', 100) from generate_series(1, 500000)")).isPositive();
    assertThat(failuresOf("select pg_sleep(0.1)")).isZero();
    dropConnections();
    awaitSuspicion();

    assertThat(failuresOf("select 1")).isZero();
  }

  private void startJvm() throws IOException {
    jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx48m",
                "-cp",
                System.getProperty("java.class.path"),
                Client.class.getName(),
                url(),
                database.username(),
                database.password())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    answers = jvm.inputReader(StandardCharsets.UTF_8);
  }

  private void send(String sql) throws IOException {
    jvm.outputWriter(StandardCharsets.UTF_8).append(sql).append('\n').flush();
  }

  private int failuresOf(String sql) throws IOException {
    send(sql);
    return Integer.parseInt(answers.readLine());
  }

  private void signal(String signal) {
    Programs.run(database.folder(), List.of("sh", "-c", "kill " + signal + " " + jvm.pid()));
  }

  private void dropConnections() {
    database.execute(
        "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'troubled'");
  }
}
