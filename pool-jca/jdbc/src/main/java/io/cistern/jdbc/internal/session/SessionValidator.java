package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** Checks an idle session on a worker, and brings it up to date with what the pool has learned. */
public final class SessionValidator {
  private SessionValidator() {}

  /** Returns normally if the server answers. */
  public static void validate(Session session) throws SQLException {
    session.timeLimit.within(session.rules.timeLimitMillis(), () -> check(session));
    session.raw.clearWarnings();
  }

  private static void check(Session session) throws SQLException {
    Connection raw = session.raw;
    int limit = session.rules.timeLimitMillis();
    String query = session.rules.settings.validationQuery();
    if (query != null) {
      session.modes.restoreNamespace();
    }
    boolean ranSql = forgetOutdatedStatements(session);
    // The look at the stored code stands in for the ping, so it costs a quiet pool no round trip.
    boolean answered = session.storedCode.isDue();
    if (answered) {
      session.modes.restoreNamespace();
      session.storedCode.check(raw, limit);
      if (!raw.getAutoCommit()) {
        raw.rollback();
      }
      ranSql = false;
    }
    if (query != null) {
      Sql.execute(raw, query);
    } else if (!answered && !raw.isValid(Math.max(1, limit / 1000))) {
      throw new SQLException("The connection is not valid", "08006");
    }
    if ((ranSql || query != null) && !raw.getAutoCommit()) {
      raw.rollback();
    }
    SessionCleaner.catchUp(session);
  }

  /** Returns whether a table has changed since the session's statements were prepared. */
  private static boolean forgetOutdatedStatements(Session session) throws SQLException {
    int current = session.rules.schemaVersion.get();
    if (current == session.schemaVersion) {
      return false;
    }
    session.schemaVersion = current;
    if (session.cache != null) {
      session.cache.clear();
    }
    session.commands.forgetPlans();
    return true;
  }
}
