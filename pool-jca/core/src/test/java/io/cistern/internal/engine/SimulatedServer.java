package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The clock, the workers and the server of a {@link Simulation}, all on one thread. A task hangs by
 * staying in the queue, or by letting the simulation go on in the middle of its I/O.
 */
final class SimulatedServer implements Connector<String, SimulatedServer.Connection>, Executor {
  /** The shortest of the time limits that a simulation sets. */
  static final long TIME_LIMIT = TimeUnit.SECONDS.toNanos(1);

  /** A connection, from the start of its open. */
  static final class Connection {
    final String key;
    boolean closed;
    boolean lent;

    /** It was cleared, revoked or found dead. */
    boolean banned;

    long lastSignOfLife;

    Connection(String key) {
      this.key = key;
    }
  }

  private record Task(Runnable work, long since, long hangsUntil) {}

  final List<Connection> connections = new ArrayList<>();

  /** The engine catches what a connector throws, so a broken rule is noted here instead. */
  final List<String> violations = new ArrayList<>();

  long now = Long.MAX_VALUE - TimeUnit.SECONDS.toNanos(3);
  int opens;
  int lateOpens;
  int readingsUntilError;
  int faultPercent;
  boolean outOfThreads;
  boolean inline;

  private final Random random;
  private final Runnable meanwhile;
  private final List<Task> queued = new ArrayList<>();
  private final List<Task> running = new ArrayList<>();

  /** The running tasks that have opened a connection. */
  private final List<Task> connected = new ArrayList<>();

  private final Map<Runnable, Long> refusedSince = new HashMap<>();

  SimulatedServer(Random random, Runnable meanwhile) {
    this.random = random;
    this.meanwhile = meanwhile;
  }

  long readClock() {
    if (readingsUntilError > 0 && --readingsUntilError == 0) {
      throw new OutOfMemoryError("Java heap space");
    }
    return now;
  }

  @Override
  public void execute(Runnable work) {
    if (outOfThreads) {
      refusedSince.putIfAbsent(work, now);
      throw new OutOfMemoryError("unable to create native thread");
    } else if (inline) {
      work.run();
    } else {
      long hang = fault() ? random.nextLong(3 * TIME_LIMIT) : 0;
      long since = Objects.requireNonNullElse(refusedSince.remove(work), now);
      queued.add(new Task(work, since, now + hang));
    }
  }

  /** Runs any one task that does not hang, and tells whether there was one. */
  boolean runOne() {
    List<Task> ready = queued.stream().filter(task -> now - task.hangsUntil >= 0).toList();
    if (ready.isEmpty()) {
      return false;
    }
    Task task = ready.get(random.nextInt(ready.size()));
    queued.remove(task);
    running.add(task);
    task.work.run();
    running.remove(task);
    // With testOnCreate, an open may also become late in the validation that follows it.
    lateOpens += connected.remove(task) && now - task.since >= TIME_LIMIT ? 1 : 0;
    return true;
  }

  void runAll() {
    for (int ran = 0; runOne(); ran++) {
      assertThat(ran).as("tasks in a row with no time passing").isLessThan(1000);
    }
  }

  long overdueTasks() {
    Stream<Long> accepted = Stream.concat(queued.stream(), running.stream()).map(Task::since);
    return Stream.concat(accepted, refusedSince.values().stream())
        .filter(since -> now - since >= TIME_LIMIT)
        .count();
  }

  @Override
  public Connection open(String key) throws Exception {
    Connection connection = new Connection(key);
    connections.add(connection);
    opens++;
    try {
      io();
    } catch (Exception | Error e) {
      connections.remove(connection);
      throw e;
    }
    if (!running.isEmpty()) {
      connected.add(running.get(running.size() - 1));
    }
    connection.lastSignOfLife = now;
    return connection;
  }

  @Override
  public void validate(Connection connection) throws Exception {
    if (connection.lent) {
      violations.add("validated under its borrower");
    }
    try {
      io();
    } catch (Exception | Error e) {
      connection.banned = true;
      throw e;
    }
    connection.lastSignOfLife = now;
  }

  @Override
  public void close(Connection connection) throws Exception {
    if (connection.lent) {
      violations.add("closed under its borrower");
    }
    abort(connection);
  }

  @Override
  public void abort(Connection connection) throws Exception {
    if (connection.closed) {
      violations.add("closed twice");
    }
    connection.closed = true;
    try {
      io();
    } finally {
      connections.remove(connection);
    }
  }

  @Override
  public String label(String key) {
    return key.replaceFirst("#.*", "");
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return failure instanceof RejectedExecutionException;
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return failure instanceof SecurityException;
  }

  private void io() throws Exception {
    if (running.size() < 3 && fault()) {
      meanwhile.run();
    }
    if (fault()) {
      switch (random.nextInt(5)) {
        case 0 -> throw new IOException("connection reset");
        case 1 -> throw new SecurityException("wrong password");
        case 2 -> throw new IllegalStateException("a driver's bug");
        case 3 -> throw new RejectedExecutionException("too many connections");
        default -> throw new NoClassDefFoundError("a driver's missing class");
      }
    }
  }

  private boolean fault() {
    return random.nextInt(100) < faultPercent;
  }
}
