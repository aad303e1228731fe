package io.cistern.internal.management;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.PoolListener;
import io.cistern.internal.engine.SubPool;
import io.cistern.internal.runtime.RateLimit;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.mbeans.Notifications;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Turns what an engine does into MBeans, log lines, notifications and flight recorder events. */
final class Reporter implements PoolListener {
  private final String poolName;
  private final Publisher publisher;
  private final RateLimit exhaustions;
  private final RateLimit failingNewKeys;
  private final RateLimit leaks;
  private final RateLimit outages;
  private final RateLimit recoveries;

  Reporter(String poolName, Publisher publisher, Ticker ticker) {
    this.poolName = poolName;
    this.publisher = publisher;
    exhaustions = new RateLimit(ticker, 1);
    failingNewKeys = new RateLimit(ticker, 1);
    leaks = new RateLimit(ticker, 10);
    outages = new RateLimit(ticker, 10);
    recoveries = new RateLimit(ticker, 10);
  }

  @Override
  public void keyLive(SubPool<?, ?> subPool) {
    publisher.publish(subPool);
  }

  @Override
  public void keyRetired(SubPool<?, ?> subPool) {
    publisher.withdraw(subPool);
  }

  @Override
  public void poolClosed() {
    publisher.withdrawAll();
  }

  @Override
  public void waited(String label, long nanos, boolean served) {
    FlightEvents.waited(poolName, label, nanos, served);
  }

  @Override
  public void connectEnded(String label, long nanos, boolean opened) {
    FlightEvents.connectEnded(poolName, label, nanos, opened);
  }

  @Override
  public void closed(String label, CloseReason reason, long ageNanos) {
    FlightEvents.closed(poolName, label, reason.name(), ageNanos);
  }

  @Override
  public void newKeysFailing(String label, Throwable cause) {
    String message =
        Texts.nameOf(poolName)
            + ": connects of new keys keep failing, so such keys take turns to try and leave the"
            + " pool to the keys that work. The latest was key "
            + Texts.quote(label)
            + ": "
            + Texts.quote(cause.toString());
    String passed = failingNewKeys.pass(message);
    if (passed != null) {
      LOG.log(Level.WARNING, () -> passed);
    }
  }

  @Override
  public void exhausted(String message, long untold) {
    exhaustions.countSkipped(untold);
    report(exhaustions, Notifications.EXHAUSTED, Level.WARNING, message, null);
  }

  @Override
  public void leak(String label, String message, Throwable where) {
    FlightEvents.leak(poolName, label, message);
    report(leaks, Notifications.LEAK, Level.WARNING, message, where);
  }

  @Override
  public void outage(String label, Throwable cause) {
    report(
        outages,
        Notifications.OUTAGE,
        Level.WARNING,
        Texts.nameOf(poolName, label) + " cannot connect: " + cause,
        cause);
  }

  @Override
  public void recovery(String label) {
    report(
        recoveries,
        Notifications.RECOVERY,
        Level.INFO,
        Texts.nameOf(poolName, label) + " can connect again",
        null);
  }

  @Override
  public void neverReturned(String holders) {
    LOG.log(
        Level.WARNING,
        () ->
            Texts.nameOf(poolName)
                + " closes connections that were not returned. They are held by "
                + holders);
  }

  private void report(
      RateLimit limit, String type, Level level, String message, @Nullable Throwable detail) {
    String passed = limit.pass(message);
    if (passed != null) {
      LOG.log(level, () -> passed, detail);
      publisher.send(type, passed);
    }
  }
}
