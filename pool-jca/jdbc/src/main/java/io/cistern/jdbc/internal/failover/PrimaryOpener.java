package io.cistern.jdbc.internal.failover;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.cistern.Endpoint;
import io.cistern.internal.runtime.Deadline;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.ServerRole;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.failover.HostWatcher.View;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;

/**
 * Opens connections to whichever host is the primary. A connect to a silent host cannot be
 * cancelled, so each runs on a further worker, and is left to itself when the primary changes. Its
 * caller then goes on at once, with the place under the cap that it already has. Thread-safe.
 */
final class PrimaryOpener {
  /** After this long without a primary an open fails, so that the pool reports the outage. */
  private static final long PATIENCE = SECONDS.toNanos(1);

  private record Opened<T>(Physical physical, T result) {}

  private final Logins logins;
  private final HostWatcher watcher;
  private final Executor workers;

  PrimaryOpener(Logins logins, HostWatcher watcher, Executor workers) {
    this.logins = logins;
    this.watcher = watcher;
    this.workers = workers;
  }

  <T> T open(JdbcKey key, Endpoint endpoint, Topology.SetUp<T> setUp) throws Exception {
    long start = System.nanoTime();
    Deadline whileStarting =
        Deadline.after(start, MILLISECONDS.toNanos(logins.settings.connectTimeoutMillis()));
    Deadline patience = Deadline.after(start, PATIENCE);
    boolean triedLogin = false;
    Exception failure = null;
    View failedUnder = null;
    while (true) {
      View view = watcher.view();
      String primary = view.primary();
      if (primary != null && (failedUnder == null || failedUnder.primaryChanged().isDone())) {
        CompletableFuture<Opened<T>> attempt = run(() -> connect(key, endpoint, primary, setUp));
        try {
          if (awaitUnlessSwitched(attempt, view)) {
            return resultOf(attempt).result();
          }
        } catch (SQLException e) {
          if (logins.isDenial(e)) {
            throw e;
          }
          failure = e;
          failedUnder = view;
        }
      } else if (view.needsLogin() && !triedLogin) {
        triedLogin = true;
        offerLogin(key, endpoint, whileStarting);
      } else if ((view.starting() ? whileStarting : patience).hasPassed()) {
        throw primary != null && failure != null ? failure : noPrimary(view);
      } else {
        watcher.askNow();
        await(view.outdated(), Deadline.after(System.nanoTime(), HostWatcher.SHORTEST_PAUSE));
      }
    }
  }

  /** The watcher's word may be a moment old, and a restarted host may have come back a replica. */
  private <T> Opened<T> connect(
      JdbcKey key, Endpoint endpoint, String host, Topology.SetUp<T> setUp) throws Exception {
    Physical physical = logins.source.open(endpoint, key, host);
    return Topology.setUp(
        physical,
        unused -> {
          physical.connection().setAutoCommit(true);
          ServerRole role = logins.replicationOf(physical.dialect()).role(physical.connection());
          // Unlike the server as a whole, one key's login may well be read-only.
          if (role == ServerRole.REPLICA) {
            throw new SQLTransientConnectionException(host + " has become a replica", "08001");
          }
          return new Opened<>(physical, setUp.apply(physical));
        });
  }

  private static <T> boolean awaitUnlessSwitched(CompletableFuture<Opened<T>> attempt, View view)
      throws InterruptedException {
    boolean wanted = false;
    try {
      await(
          CompletableFuture.anyOf(attempt, view.primaryChanged()),
          Deadline.after(System.nanoTime(), Long.MAX_VALUE));
      wanted = !view.primaryChanged().isDone();
      return wanted;
    } finally {
      if (!wanted) {
        var unused = attempt.thenAccept(late -> late.physical().cut());
      }
    }
  }

  /**
   * Tries a key's login on every host, and gives it to the watcher if it works. If it does not, the
   * key's borrowers get the refusal, as they would from a single server.
   */
  private void offerLogin(JdbcKey key, Endpoint endpoint, Deadline deadline) throws Exception {
    List<CompletableFuture<Boolean>> trials =
        watcher.view().hosts().stream()
            .map(host -> run(() -> tryLogin(key, endpoint, host.address())))
            .toList();
    Exception refusal = null;
    Deadline limit = deadline;
    List<CompletableFuture<Boolean>> left = new ArrayList<>(trials);
    while (!left.isEmpty()
        && await(CompletableFuture.anyOf(left.toArray(CompletableFuture<?>[]::new)), limit)) {
      int first = 0;
      while (!left.get(first).isDone()) {
        first++;
      }
      CompletableFuture<Boolean> done = left.remove(first);
      try {
        resultOf(done);
        watcher.useLogin(key);
        return;
      } catch (SQLException | RuntimeException e) {
        if (refusal == null && logins.isDenial(e)) {
          refusal = e;
          limit = Deadline.after(System.nanoTime(), PATIENCE);
        }
      }
    }
    if (refusal != null) {
      throw refusal;
    }
    if (watcher.login() == null) {
      watcher.useLogin(key); // No host has said no, and the watcher will tell why each one fails.
    }
  }

  private boolean tryLogin(JdbcKey key, Endpoint endpoint, String host) throws SQLException {
    try (Physical physical = logins.source.open(endpoint, key, host)) {
      logins.replicationOf(physical.dialect());
      return true;
    }
  }

  private SQLException noPrimary(View view) {
    return new SQLTransientConnectionException(
        (view.disputed().isEmpty()
                ? "No host is writable: "
                : "The pool does not guess which writable host is the primary: ")
            + watcher.describeHosts(),
        "08001");
  }

  private <T> CompletableFuture<T> run(Callable<T> work) {
    CompletableFuture<T> future = new CompletableFuture<>();
    workers.execute(
        () -> {
          try {
            future.complete(work.call());
          } catch (Throwable e) {
            future.completeExceptionally(e);
          }
        });
    return future;
  }

  /** Tells whether the future has ended, well or badly, before the deadline. */
  private static boolean await(CompletableFuture<?> future, Deadline deadline)
      throws InterruptedException {
    if (deadline.hasPassed()) {
      return false;
    }
    try {
      future.get(deadline.nanosLeft(), NANOSECONDS);
      return true;
    } catch (ExecutionException e) {
      return true;
    } catch (TimeoutException e) {
      return false;
    }
  }

  private static <T> T resultOf(CompletableFuture<T> done) throws Exception {
    try {
      return done.get();
    } catch (ExecutionException e) {
      Throwable cause = e.getCause();
      if (cause instanceof Error error) {
        throw error;
      }
      throw cause instanceof Exception failure ? failure : e;
    }
  }
}
