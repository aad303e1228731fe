package io.cistern.jdbc.internal.session;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.jdbc.internal.driver.Physical;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Ends a connection under a borrower who may be using it. The connection never returns to
 * autocommit.
 */
public final class SessionAborter {
  private SessionAborter() {}

  public static void abort(Session session) throws SQLException {
    Statement statement = session.running;
    Connection raw = session.raw;
    try (Physical physical = session.physical) {
      if (statement != null) {
        attempt(session, statement::cancel);
      }
      attempt(session, () -> raw.abort(Runnable::run));
      if (!raw.isClosed() && physical.xa() == null && !raw.getAutoCommit()) {
        raw.rollback();
      }
    }
  }

  private static void attempt(Session session, SqlAction step) {
    try {
      step.run();
    } catch (SQLException | RuntimeException | AbstractMethodError e) {
      LOG.log(Level.DEBUG, "A step of aborting a connection failed", session.rules.secrets.mask(e));
    }
  }
}
