package io.cistern.jdbc.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A statement of a {@link LogicalConnection}: its executions, and the results of the last one,
 * which may have run on a connection that the statement has left. Its connection's lock guards its
 * fields.
 */
@Forwarding
public abstract class LogicalStatement extends MovableStatement {
  private static final long LOCK_POLL_NANOS = 100_000;

  private boolean mayHaveMoreResults;

  /** Whether the last execution was on another connection, which has left the two fields below. */
  private boolean ranElsewhere;

  private long updateCount = -1;
  private @Nullable SQLWarning warnings;

  /** Whether {@link #cancel} has been called since the statement began to wait for a connection. */
  private volatile boolean cancelled;

  LogicalStatement(LogicalConnection connection, Statement made, Factory factory) {
    super(connection, made, factory);
  }

  @Override
  final boolean mayHaveMoreResults() {
    return mayHaveMoreResults;
  }

  @Override
  final void keepResultsOf(@Nullable Statement leaving) throws SQLException {
    mayHaveMoreResults = false;
    if (hasRun && !ranElsewhere) {
      ranElsewhere = true;
      updateCount = leaving == null ? -1 : leaving.getUpdateCount();
      warnings = leaving == null ? null : leaving.getWarnings();
    }
  }

  /** Returns the statement for a call whose answer depends on its connection. */
  final Statement keepingResults() throws SQLException {
    Statement statement = working();
    mayHaveMoreResults = true;
    return statement;
  }

  /** Returns the statement to run. */
  final Statement running(boolean leavesMoreResults) throws SQLException {
    Statement statement = isBound() ? working() : awaitConnection();
    mayHaveMoreResults = leavesMoreResults;
    hasRun = true;
    ranElsewhere = false;
    return statement;
  }

  /** The driver cannot stop a statement that it has not been given yet. */
  private Statement awaitConnection() throws SQLException {
    cancelled = false;
    Statement statement = working();
    connection.requireOpen();
    requireOpen();
    if (cancelled) {
      throw new SQLException(
          "The statement was cancelled while it waited for a connection", "57014");
    }
    return statement;
  }

  @Override
  public final void cancel() throws SQLException {
    cancelled = true;
    Statement last = bound;
    if (last != null && !connection.isClosedByCaller()) {
      last.cancel();
    }
  }

  private interface Question<T> {
    @Nullable T of(Statement statement) throws SQLException;
  }

  /** Asks about the last execution, which needs no connection if that was on another. */
  private <T> @Nullable T ask(Question<T> question, LogicalConnection.Call<T> ifElsewhere)
      throws SQLException {
    return connection.callNullable(
        () -> {
          requireOpen();
          return ranElsewhere ? ifElsewhere.call() : question.of(anywhere());
        });
  }

  @Override
  public final @Nullable ResultSet getResultSet() throws SQLException {
    return ask(Statement::getResultSet, () -> null);
  }

  @Override
  public final int getUpdateCount() throws SQLException {
    return requireNonNull(ask(Statement::getUpdateCount, () -> (int) updateCount));
  }

  @Override
  public final boolean getMoreResults() throws SQLException {
    return requireNonNull(ask(Statement::getMoreResults, this::noMoreResults));
  }

  @Override
  public final boolean getMoreResults(int current) throws SQLException {
    return requireNonNull(ask(statement -> statement.getMoreResults(current), this::noMoreResults));
  }

  private boolean noMoreResults() {
    updateCount = -1;
    return false;
  }

  @Override
  public final long getLargeUpdateCount() throws SQLException {
    return requireNonNull(ask(Statement::getLargeUpdateCount, () -> updateCount));
  }

  @Override
  public final @Nullable SQLWarning getWarnings() throws SQLException {
    return evenWhileRunning(
        Statement::getWarnings, () -> ask(Statement::getWarnings, () -> warnings));
  }

  /**
   * Makes a call that need not wait for a running statement, whose thread holds the lock. Another
   * thread may follow a long statement's progress by its warnings.
   */
  private <T> @Nullable T evenWhileRunning(Question<T> ifRunning, LogicalConnection.Call<T> locked)
      throws SQLException {
    while (!connection.tryEnter()) {
      connection.requireOpen();
      Binding held = binding;
      Statement last = bound;
      try {
        if (held != null && last != null && held.session.isRunning) {
          return ifRunning.of(last);
        }
      } catch (SQLException e) {
        if (closed || last == bound) {
          throw e; // Otherwise the statement has just left its connection.
        }
      }
      LockSupport.parkNanos(LOCK_POLL_NANOS);
    }
    try {
      return locked.call();
    } finally {
      exit();
    }
  }

  @Override
  public final void clearWarnings() throws SQLException {
    evenWhileRunning(
        running -> {
          running.clearWarnings();
          return true;
        },
        () -> {
          requireOpen();
          warnings = null;
          if (bound != null && isBound()) {
            bound.clearWarnings();
          }
          return true;
        });
  }

  @Forwarding.To(value = "executeQuery", enter = "enter")
  final Statement querying(String sql) throws SQLException {
    return running(false);
  }

  @Forwarding.To(value = "execute.*Batch", enter = "enter")
  final Statement runningBatch() throws SQLException {
    Statement statement = running(returnsKeys());
    log.takeBatch(statement);
    return statement;
  }

  @Forwarding.To(value = "execute.*", enter = "enter")
  final Statement returningKeys(String sql, int generatedKeys) throws SQLException {
    return running(true);
  }

  @Forwarding.To(value = "execute.*", enter = "enter")
  final Statement returningKeys(String sql, int[] columns) throws SQLException {
    return running(true);
  }

  @Forwarding.To(value = "execute.*", enter = "enter")
  final Statement returningKeys(String sql, String[] columns) throws SQLException {
    return running(true);
  }

  @Forwarding.To(value = "execute(Large)?Update", enter = "enter")
  final Statement updating(String sql) throws SQLException {
    return running(false);
  }

  @Forwarding.To(value = "execute", enter = "enter")
  final Statement runningText(String sql) throws SQLException {
    return running(true);
  }

  /** Whether an update may leave generated keys or out parameters. */
  boolean returnsKeys() {
    return true;
  }
}
