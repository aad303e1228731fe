package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.SqlErrors;
import io.cistern.jdbc.internal.driver.Origin;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The errors that tell a borrower what has become of its work, when its server is lost. */
public final class LostConnection {
  /** The standard's state for a transaction whose outcome is unknown. */
  private static final String OUTCOME_UNKNOWN = "08007";

  /** The state that other failover drivers give to a connection that has lost its server. */
  private static final String ROLLED_BACK = "08S02";

  private static final String CLOSED = "08003";
  private static final Set<String> OWN_STATES = Set.of(OUTCOME_UNKNOWN, ROLLED_BACK, CLOSED);

  private LostConnection() {}

  /**
   * Returns the error for a call that the driver has failed. That is the driver's own, unless the
   * pool has aborted the connection because of its server, or has lost it to one of its hosts.
   */
  public static SQLException ofFailedCall(Session session, SQLException failure) {
    Origin origin = session.physical.origin();
    String because = origin.lostBecause();
    if ((because == null && origin.host == null)
        || SqlErrors.isRollback(failure)
        || OWN_STATES.contains(Objects.toString(failure.getSQLState(), ""))
        || (because == null && !session.rules.errors.isFatal(failure, session.dialect))) {
      return failure;
    }
    String what =
        because != null ? closed(because) : "The connection to " + origin.host + " is lost";
    return session.writes.mayHaveStored()
        ? new SQLNonTransientConnectionException(
            what
                + ". The outcome is unknown: the work may have been stored. Check before you repeat it",
            OUTCOME_UNKNOWN,
            failure)
        : rolledBack(what, failure);
  }

  /**
   * Returns the error for a call after the pool has aborted the connection because of its server.
   */
  public static SQLException ofRefusedCall(Session session, String because) {
    // The work may be complete, so the error must not invite its repetition.
    return session.writes.mayHaveStored()
        ? new SQLNonTransientConnectionException(
            closed(because) + ". This call was not sent, and what was not committed is rolled back",
            CLOSED)
        : rolledBack(closed(because), null);
  }

  private static SQLException rolledBack(String what, @Nullable SQLException cause) {
    return new SQLTransientConnectionException(
        what + ". The work under way is rolled back, and can be repeated on a new connection",
        ROLLED_BACK,
        cause);
  }

  private static String closed(String because) {
    return "The pool has closed the connection, because " + because;
  }
}
