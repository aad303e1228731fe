package io.cistern.jdbc.internal.budget;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.SettingsException;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.ShareControl;
import io.cistern.internal.engine.ShareControl.Share;
import io.cistern.internal.runtime.Failures;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.driver.Physical;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that keeps a control connection and runs the {@link Member} on it. The thread is the
 * pool's own, since a member that waited for a busy server's workers would be taken for frozen.
 *
 * <ul>
 *   <li>Only that thread runs statements on the control connection.
 *   <li>Without a control connection the ledger allows no login. The engine may still begin one
 *       open, which then fails with the reason why the member cannot join.
 * </ul>
 */
final class ControlLoop {
  /** Wake-ups that come within this time are served by one step. */
  private static final long SHORTEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(2);

  private static final long FIRST_RETRY = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LONGEST_RETRY = TimeUnit.SECONDS.toNanos(1);
  private static final long LONGEST_WAIT_FOR_SHARE = TimeUnit.SECONDS.toNanos(1);
  private static final long ANSWER_COUNTS_FOR = TimeUnit.SECONDS.toNanos(1);
  private static final long CLOSE_WAIT_MILLIS = 1000;

  private final String poolName;
  private final Member.Terms terms;
  private final SessionLedger ledger;

  private final AtomicInteger switches = new AtomicInteger();
  private volatile @Nullable Thread thread;
  private volatile @Nullable Physical connection;
  private volatile boolean closed;

  /** When the member's last step ended. The server had answered within a poll's period before. */
  private volatile long steppedAt = System.nanoTime() - ANSWER_COUNTS_FOR;

  ControlLoop(String poolName, Member.Terms terms, SessionLedger ledger) {
    this.poolName = poolName;
    this.terms = terms;
    this.ledger = ledger;
  }

  void start(KeyedPool<?, ?> engine, Connector<?, ?> connector, Callable<Physical> opener) {
    Runner runner = new Runner(engine, connector, opener);
    runner.holdShare();
    engine.share().onShortage(this::wake);
    Thread started = PoolRuntime.newThread("budget", runner);
    thread = started;
    started.start();
  }

  void wake() {
    LockSupport.unpark(thread);
  }

  @Nullable Physical answeringConnection() {
    return System.nanoTime() - steppedAt < ANSWER_COUNTS_FOR ? connection : null;
  }

  void rejoin() {
    switches.incrementAndGet();
    ledger.allow(0, System.nanoTime());
    cutConnection();
    wake();
  }

  /** Frees the thread from a statement that a lost server will never answer. */
  private void cutConnection() {
    Physical current = connection;
    if (current != null) {
      current.cut();
    }
  }

  /** Waits briefly for the control connection to close, which takes longer if the server hangs. */
  void close() {
    closed = true;
    wake();
    Thread running = thread;
    try {
      if (running != null) {
        running.join(CLOSE_WAIT_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    cutConnection();
  }

  /** The state that only the loop's thread uses. */
  private final class Runner implements Runnable {
    private final KeyedPool<?, ?> engine;
    private final ShareControl pool;
    private final Connector<?, ?> connector;
    private final Callable<Physical> opener;
    private Member.@Nullable Control lastControl;
    private boolean joined;
    private boolean lost;
    private boolean refused;
    private boolean waitsForRoom;
    private long withinShareAt;
    private long retryDelay;
    private long retryAt = System.nanoTime();

    Runner(KeyedPool<?, ?> engine, Connector<?, ?> connector, Callable<Physical> opener) {
      this.opener = opener;
      this.engine = engine;
      this.connector = connector;
      pool = engine.share();
    }

    @Override
    public void run() {
      while (!closed) {
        try {
          if (isJoinDue()) {
            joinAndServe();
          }
          holdShare();
          long untilRetry = refused ? Periods.POLL : retryAt - System.nanoTime();
          pause(Math.min(Periods.POLL, untilRetry));
        } catch (RuntimeException | Error e) {
          Failures.log(Level.ERROR, Texts.nameOf(poolName) + ": keeping sharedMaxTotal failed", e);
          LockSupport.parkNanos(Periods.POLL);
        }
      }
      failLoginsIfClosed();
    }

    /** Only a borrower's request repeats a refused login, since repeats can lock the account. */
    private boolean isJoinDue() {
      return !pool.isPoolClosed()
          && System.nanoTime() - retryAt >= 0
          && (!refused || ledger.hasWaitingLogin());
    }

    private void joinAndServe() {
      int switchesBefore = switches.get();
      long begunAt = System.nanoTime();
      try (Physical physical = opener.call()) {
        try {
          connection = physical;
          Member member = join(physical);
          while (member != null && !closed && switches.get() == switchesBefore) {
            long untilNextStep = member.step();
            steppedAt = System.nanoTime();
            withdrawLoginsBeyondShare();
            pause(untilNextStep);
          }
        } finally {
          connection = null;
          ledger.allow(0, System.nanoTime());
        }
      } catch (Exception e) {
        failed(e);
      } finally {
        if (joined && System.nanoTime() - begunAt >= LONGEST_RETRY) {
          retryDelay = 0;
        }
        // Members that fail together must not all log in again together.
        retryAt = System.nanoTime() + ThreadLocalRandom.current().nextLong(retryDelay + 1);
        retryDelay = Math.min(LONGEST_RETRY, Math.max(FIRST_RETRY, 2 * retryDelay));
        joined = false;
      }
    }

    /**
     * An open that began before the member knew its share may have no place in that share. Left to
     * wait, it would pass for a server that does not answer.
     */
    private void withdrawLoginsBeyondShare() {
      long now = System.nanoTime();
      if (!ledger.hasWaitingLogin() || ledger.inUse() < pool.current().places()) {
        withinShareAt = now;
      } else if (now - withinShareAt >= LONGEST_WAIT_FOR_SHARE) {
        ledger.failWaiting(new ShareControl.NoShareException());
      }
    }

    /** Returns null if the member has to try again. */
    private @Nullable Member join(Physical physical) throws Exception {
      refused = false;
      waitsForRoom = false;
      Member.Control control = ControlConnection.prepare(physical, opener, poolName);
      if (lastControl != null) {
        ControlConnection.endEarlier(lastControl, control);
      }
      lastControl = control;
      Member member = new Member(terms, control, ledger, pool, Ticker.SYSTEM, this::warn);
      Member.Admission admission = member.join(() -> engine.clear(CloseReason.BROKEN));
      if (admission == Member.Admission.TOO_MANY_MEMBERS) {
        throw tooSmall(member.limitInForce());
      } else if (admission == Member.Admission.TRY_AGAIN) {
        retryDelay = Math.max(retryDelay, 2 * FIRST_RETRY);
        waitsForRoom = true;
        return null;
      }
      if (lost) {
        LOG.log(Level.INFO, Texts.nameOf(poolName) + " has rejoined its sharedMaxTotal");
      }
      withinShareAt = System.nanoTime();
      joined = true;
      lost = false;
      return member;
    }

    private void failed(Exception failure) {
      if (closed) {
        return;
      }
      if (joined) {
        lost = true;
        warn(
            "lost the control connection of sharedMaxTotal, and opens no connection until it has"
                + " rejoined: "
                + connector.mask(failure));
      } else {
        refused = connector.isRefusal(failure);
        waitsForRoom = false;
        ledger.failWaiting(refused ? explainRefusal(failure) : failure);
      }
    }

    /** A caller that supplies its own login would not know whose login was refused. */
    private Exception explainRefusal(Exception refusal) {
      if (connector.ownKey() == null && refusal instanceof SQLException sql) {
        return new SQLNonTransientConnectionException(
            "sharedMaxTotal needs the pool's own username and password for its control connection: "
                + sql.getMessage(),
            sql.getSQLState(),
            sql.getErrorCode(),
            sql);
      }
      return refusal;
    }

    private SettingsException tooSmall(int limitInForce) {
      return new SettingsException(
          poolName,
          ("sharedMaxTotal %d is too small for another member: it allows %d, since each member"
                  + " needs %d places, and the headroom for logins is %d")
              .formatted(
                  limitInForce,
                  FairShare.mostMembers(limitInForce, terms.overhead()),
                  terms.overhead() + 1,
                  FairShare.headroom(limitInForce, terms.overhead())));
    }

    void holdShare() {
      int places = ledger.inUse() + 1;
      String explanation =
          "This member has not joined sharedMaxTotal "
              + terms.limit()
              + (waitsForRoom
                  ? ", since the other members have not made room yet"
                  : ", and cannot grow");
      pool.apply(new Share(places, Math.max(places, pool.current().attainable()), 0, explanation));
    }

    private void warn(String what) {
      LOG.log(Level.WARNING, Texts.nameOf(poolName) + " " + what);
    }

    private void pause(long nanos) {
      failLoginsIfClosed();
      LockSupport.parkNanos(this, nanos - SHORTEST_PAUSE);
      try {
        TimeUnit.NANOSECONDS.sleep(SHORTEST_PAUSE);
      } catch (InterruptedException e) {
        // Only the pool's close may end the loop, since the pool cannot grow without the loop.
      }
    }

    private void failLoginsIfClosed() {
      if (pool.isPoolClosed()) {
        ledger.failWaiting(new SQLNonTransientConnectionException("the pool is closed", "08003"));
      }
    }
  }
}
