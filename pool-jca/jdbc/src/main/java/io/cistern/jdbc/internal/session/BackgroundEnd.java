package io.cistern.jdbc.internal.session;

import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Lets a worker send the commit or rollback of a transaction that nothing depends on.
 *
 * <ul>
 *   <li>While an end is pending, the holder of the session calls nothing on the connection. The
 *       holder waits first, or sends the end itself if no worker has begun to.
 *   <li>The future carries all fields from the thread that has sent the end to the next user.
 * </ul>
 */
final class BackgroundEnd {
  /**
   * A round trip that is quicker than this costs less than waking a worker and the next borrower.
   */
  private static final long WORTHWHILE_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

  private final Session session;
  private @Nullable Pending pending;

  /** The quickest end so far. Load only ever adds time, so the least is the network's own. */
  private long fastest = Long.MAX_VALUE;

  private @Nullable Boolean serverEnforcesReadOnly;

  private final class Pending implements Runnable {
    final CompletableFuture<@Nullable SQLException> outcome = new CompletableFuture<>();
    private final AtomicBoolean claimed = new AtomicBoolean();
    private final SqlAction end;

    Pending(SqlAction end) {
      this.end = end;
    }

    @Override
    public void run() {
      if (claimed.getAndSet(true)) {
        return;
      }
      SQLException failure = null;
      try {
        sendTimed(end);
      } catch (SQLException e) {
        failure = e;
      } catch (RuntimeException | Error e) {
        failure = new SQLException("The end of a read-only transaction has failed", "08006", e);
      }
      outcome.complete(failure);
    }
  }

  BackgroundEnd(Session session) {
    this.session = session;
  }

  /** Ends a read-only transaction of plain queries, on a worker if that is the quicker way. */
  void end(SqlAction end) throws SQLException {
    if (fastest == Long.MAX_VALUE || fastest < WORTHWHILE_NANOS || !isSafe()) {
      sendTimed(end);
      return;
    }
    session.rules.counts.roundTripsSaved.increment();
    session.needsSetUp = true;
    pending = new Pending(end);
    session.rules.workers.execute(pending);
  }

  /** Warnings would be lost, since nobody can ask for them while the end is pending. */
  private boolean isSafe() throws SQLException {
    if (!session.rules.borrowersWait() || session.raw.getWarnings() != null) {
      return false;
    }
    if (serverEnforcesReadOnly == null) {
      serverEnforcesReadOnly = session.commands.enforcesReadOnly();
    }
    return serverEnforcesReadOnly;
  }

  private void sendTimed(SqlAction end) throws SQLException {
    long start = System.nanoTime();
    end.run();
    fastest = Math.min(fastest, System.nanoTime() - start);
  }

  boolean isPending() {
    return pending != null;
  }

  /** Returns when the connection is free, and throws what the end has thrown. */
  void await() throws SQLException {
    Pending last = pending;
    if (last != null) {
      last.run();
      SQLException failure = last.outcome.join();
      pending = null;
      if (failure != null) {
        throw failure;
      }
    }
  }

  /** Runs a step once {@link #await} would not block: at once, or on the worker. */
  void afterwards(Runnable step) {
    if (pending == null) {
      step.run();
    } else {
      var unused = pending.outcome.thenRun(step);
    }
  }
}
