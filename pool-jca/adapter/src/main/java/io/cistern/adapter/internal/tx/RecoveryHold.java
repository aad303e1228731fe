package io.cistern.adapter.internal.tx;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.runtime.PoolRuntime;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.transaction.xa.XAException;

/**
 * Keeps a server's recovery waiting in one step until the database answers, for a server that would
 * take a failure as final.
 *
 * <p>Only the step's outcome or the operator ends the wait. An interrupt or the adapter's stop does
 * not, since the server would go on to forget its decisions; they survive if the JVM ends instead.
 * The operator's signal is a file, because a server that waits here may not take commands.
 */
final class RecoveryHold<T> {
  private static final long FIRST_REPORT_SECONDS = 5;
  private static final long REPORT_SECONDS = 60;
  private static final long LONGEST_PAUSE_SECONDS = 16;

  /** Each hold has a name of its own, so that a forgotten file cannot end a later hold. */
  private final Path releaseFile =
      Path.of("cistern-skip-recovery-" + UUID.randomUUID().toString().substring(0, 8))
          .toAbsolutePath();

  private final Callable<T> step;
  private volatile String reason = "A database has not answered yet";
  private volatile boolean released;

  private RecoveryHold(Callable<T> step) {
    this.step = step;
  }

  /** Repeats the step for as long as it fails with {@code XAER_RMFAIL}. */
  static <T> T untilReachable(Callable<T> step) throws XAException {
    return new RecoveryHold<>(step).await();
  }

  private T await() throws XAException {
    // The step may wait without limit, so it runs on another thread while this one reports.
    FutureTask<T> attempts = new FutureTask<>(this::repeat);
    PoolRuntime.newThread("recovery", attempts).start();
    boolean interrupted = false;
    try {
      for (long seconds = 1; !Files.exists(releaseFile); seconds++) {
        try {
          T result = attempts.get(1, TimeUnit.SECONDS);
          if (seconds > FIRST_REPORT_SECONDS) {
            LOG.log(Level.INFO, "The database has answered, and transaction recovery goes on");
          }
          return result;
        } catch (ExecutionException e) {
          throw e.getCause() instanceof XAException verdict
              ? verdict
              : Branch.failure(XAException.XAER_RMFAIL, "Recovery failed", e.getCause());
        } catch (InterruptedException e) {
          interrupted = true;
        } catch (TimeoutException e) {
          if (seconds % REPORT_SECONDS == FIRST_REPORT_SECONDS) {
            report();
          }
        }
      }
      released = true;
      attempts.cancel(true);
      throw giveUp();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private T repeat() throws Exception {
    for (long pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_SECONDS)) {
      try {
        return step.call();
      } catch (XAException e) {
        if (e.errorCode != XAException.XAER_RMFAIL || released) {
          throw e;
        }
        reason = String.valueOf(e.getMessage());
      }
      TimeUnit.SECONDS.sleep(pause);
    }
  }

  private void report() {
    LOG.log(
        Level.WARNING,
        "Cistern holds the server's transaction recovery until a database answers, because the server"
            + " scans only once and would then forget which transactions it has decided to commit. "
            + reason
            + ". To go on without the database and finish its branches by hand, create the file "
            + releaseFile);
  }

  private XAException giveUp() {
    String message =
        "Transaction recovery goes on without a database, as "
            + releaseFile
            + " asks. Finish its prepared branches by hand before the server's next start, which would roll them back. "
            + reason;
    LOG.log(Level.ERROR, message);
    try {
      Files.deleteIfExists(releaseFile);
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "The file could not be deleted, and has no further effect", e);
    }
    return Branch.failure(XAException.XAER_RMFAIL, message, null);
  }
}
