package io.cistern.jdbc.internal.dialect;

import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.StreamSupport;

/** Tells a dead connection from a harmless error. */
public final class SqlErrors {
  private static final int MOST_EXAMINED = 20;

  /** A disconnect error, and Sybase's two for a closed connection. */
  private static final Set<String> FATAL_ANYWHERE = Set.of("01002", "JZ0C0", "JZ0C1");

  private final Set<String> alsoFatal;
  private final Set<String> neverFatal;

  public SqlErrors(Set<String> alsoFatal, Set<String> neverFatal) {
    this.alsoFatal = alsoFatal;
    this.neverFatal = neverFatal;
  }

  /** Looks through causes and chained exceptions too, where a batch keeps its failure. */
  public boolean isFatal(SQLException failure, Dialect dialect) {
    int examined = 0;
    for (Throwable link : failure) {
      if (link instanceof SQLException sql) {
        String state = stateOf(sql);
        if (neverFatal.contains(state)) {
          return false;
        }
        // JDBC says that recovery from a SQLRecoverableException takes a new connection.
        if (state.startsWith("08")
            || sql instanceof SQLRecoverableException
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

  /** Whether the failure has the SQL standard's class for a transaction that was rolled back. */
  public static boolean isRollback(SQLException failure) {
    return stateOf(failure).startsWith("40");
  }

  /** Whether the failure, or one that is chained to it, has one of the vendor's error codes. */
  static boolean hasCode(SQLException failure, Set<Integer> codes) {
    return StreamSupport.stream(failure.spliterator(), false)
        .limit(MOST_EXAMINED)
        .anyMatch(link -> link instanceof SQLException sql && codes.contains(sql.getErrorCode()));
  }

  static String stateOf(SQLException failure) {
    return Objects.toString(failure.getSQLState(), "");
  }
}
