package io.cistern.jdbc.internal.dialect;

import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;

/** Tells a dead connection from a harmless error, and a refused login from an outage. */
public final class SqlErrors {
  private static final int MOST_EXAMINED = 20;

  /** A disconnect error, and Sybase's two for a closed connection. */
  private static final Set<String> FATAL_ANYWHERE = Set.of("01002", "JZ0C0", "JZ0C1");

  /** PostgreSQL's unknown database, and H2's three. */
  private static final Set<String> NO_SUCH_DATABASE = Set.of("3D000", "90013", "90146", "90149");

  private final Set<String> alsoFatal;
  private final Set<String> neverFatal;

  public SqlErrors(Set<String> alsoFatal, Set<String> neverFatal) {
    this.alsoFatal = alsoFatal;
    this.neverFatal = neverFatal;
  }

  /** Looks through causes and chained exceptions too, which is where a batch's failure hides it. */
  public boolean isFatal(SQLException failure, Dialect dialect) {
    int examined = 0;
    for (Throwable link : failure) {
      if (link instanceof SQLException sql) {
        String state = Objects.toString(sql.getSQLState(), "");
        if (neverFatal.contains(state)) {
          return false;
        }
        if (state.startsWith("08")
            || FATAL_ANYWHERE.contains(state)
            || alsoFatal.contains(state)
            || dialect.isFatal(state, sql.getErrorCode())) {
          return true;
        }
      }
      if (++examined == MOST_EXAMINED) {
        break;
      }
    }
    return false;
  }

  /**
   * Whether a connect failed on its login, its database or its set-up, so that retrying is futile.
   */
  public static boolean isRefusal(SQLException failure) {
    String state = Objects.toString(failure.getSQLState(), "");
    // MySQL's "too many connections" for one user has class 42 too, and passes.
    boolean userIsFull = failure.getErrorCode() == 1203 || failure.getErrorCode() == 1226;
    // 08004 without a vendor's code is pgjdbc's for a missing password.
    return state.startsWith("28")
        || (state.startsWith("42") && !userIsFull)
        || NO_SUCH_DATABASE.contains(state)
        || (state.equals("08004") && failure.getErrorCode() == 0);
  }
}
