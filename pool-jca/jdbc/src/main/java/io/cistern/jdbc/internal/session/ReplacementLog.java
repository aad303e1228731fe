package io.cistern.jdbc.internal.session;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.connect.Secrets;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.sql.SqlRedactor;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Notices that most borrows end with their connection replaced, because its session could not be
 * reset, and names the statement that causes it.
 *
 * <p>Any thread may use it. The monitor guards the counts. It is never taken under the engine's
 * lock, which reading the number of borrows takes.
 */
public final class ReplacementLog {
  /** So many replacements are judged together, so that a migration at the start is not reported. */
  private static final int WINDOW = 20;

  private final String poolName;
  private final Secrets secrets;
  private final Map<String, Integer> causes = new HashMap<>();
  private LongSupplier borrows = () -> 0;
  private long borrowsBeforeWindow;
  private int replacements;
  private String advice = "";
  private boolean hasLogged;

  ReplacementLog(String poolName, Secrets secrets) {
    this.poolName = poolName;
    this.secrets = secrets;
  }

  /** Gives the log the pool's count of borrows. Call it before the first borrow. */
  public synchronized void countBorrowsWith(LongSupplier borrows) {
    this.borrows = borrows;
  }

  /**
   * Notes that a session's connection is replaced.
   *
   * @param failure is that of the reset, or null if none was tried
   */
  void replaced(Session session, @Nullable Exception failure) {
    String report = count(causeOf(session, failure));
    if (report != null) {
      LOG.log(Level.WARNING, Texts.nameOf(poolName) + ": " + report);
    }
  }

  /** Says what costs the pool its connections, or nothing once that has stopped. */
  synchronized String advice() {
    return isMost(borrows.getAsLong()) ? advice : "";
  }

  /** Returns the advice the first time that there is any. */
  private synchronized @Nullable String count(String cause) {
    causes.merge(cause, 1, Integer::sum);
    if (++replacements < WINDOW) {
      return null;
    }
    long now = borrows.getAsLong();
    advice =
        !isMost(now)
            ? ""
            : "Most borrows cost a new connection, since nothing undoes "
                + Collections.max(causes.entrySet(), Map.Entry.comparingByValue()).getKey()
                + ". Move what every borrower sets to connectionInitSqls, or set sessionReset=never"
                + " if no borrower minds what another has left.";
    borrowsBeforeWindow = now;
    replacements = 0;
    causes.clear();
    if (advice.isEmpty() || hasLogged) {
      return null;
    }
    hasLogged = true;
    return advice;
  }

  /** The count starts again when an operator resets the statistics. */
  private boolean isMost(long borrowsNow) {
    long inWindow = borrowsNow - borrowsBeforeWindow;
    return inWindow >= 0 && inWindow < 2 * WINDOW;
  }

  private String causeOf(Session session, @Nullable Exception failure) {
    String sql = session.stateLeavingSql;
    String cause =
        sql != null
            ? Texts.quote(secrets.mask(SqlRedactor.withoutLiterals(sql, session.dialect.syntax())))
            : (session.changes & Change.EXPOSED) != 0
                ? "an unwrap to the driver's own type"
                : "the borrowers' work";
    String reason = null;
    for (Throwable link = failure; link != null; link = link.getCause()) {
      reason = link instanceof SQLException ? link.getMessage() : reason;
    }
    return reason == null
        ? cause
        : cause + " (the reset failed: " + Texts.quote(secrets.mask(reason)) + ")";
  }
}
