package io.cistern.jdbc.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.handle.StatementOwner;
import io.cistern.jdbc.internal.session.SessionProperty;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A statement of a {@link LogicalConnection}. It is made again, with all that the application has
 * set on it, when it runs on another connection. Its connection's lock guards its fields.
 */
@Forwarding
public abstract class LogicalStatement implements StatementOwner {
  /** Makes the statement on a connection. */
  interface Factory {
    Statement on(Connection connection) throws SQLException;
  }

  private static final long LOCK_POLL_NANOS = 100_000;

  final LogicalConnection connection;
  final StatementLog log = new StatementLog();
  private final Factory factory;

  /** The catalog that the handle had been given when the statement was made, if any. */
  private final @Nullable Object catalog;

  // These two fields are null together, while the statement has no connection.
  private @Nullable Binding binding;
  private @Nullable Statement bound;

  /** Whether the application may ask the last execution for more than a count or one result set. */
  private boolean mayHaveMoreResults;

  /** Whether the last execution was on another connection, which has left the two fields below. */
  private boolean ranElsewhere;

  private long updateCount = -1;
  private @Nullable SQLWarning warnings;

  private boolean hasRun;

  /** Whether {@link #copyOf} has met a value that it cannot copy, in the call under way. */
  private boolean uncopied;

  private volatile boolean closed;

  /** Whether {@link #cancel} has been called since the statement began to wait for a connection. */
  private volatile boolean cancelled;

  LogicalStatement(LogicalConnection connection, Statement made, Factory factory) {
    this.connection = connection;
    this.factory = factory;
    catalog = handlesCatalog();
    binding = connection.binding;
    bound = made;
    Handles.own(made, this);
  }

  final void enter() throws SQLException {
    connection.enter();
  }

  final void exit() {
    connection.exit();
  }

  private void requireOpen() throws SQLException {
    if (closed || (bound != null && isBound() && Handles.hasClosedItself(bound))) {
      throw Handles.closedStatement(connection.lastSession);
    }
  }

  private boolean isBound() {
    return binding != null && binding.isOpen();
  }

  /** Returns the statement where it is, for a call that is the same in any transaction. */
  final Statement anywhere() throws SQLException {
    requireOpen();
    return bound != null && isBound() ? bound : on(connection.bindForStatement());
  }

  /** Returns the statement on the connection that it would run on now. */
  final Statement current() throws SQLException {
    requireOpen();
    return on(connection.bindForStatement());
  }

  final Statement working() throws SQLException {
    requireOpen();
    if (!isBound()) {
      connection.bindForStatement();
    }
    return on(connection.bindForWork());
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

  private Statement on(Binding wanted) throws SQLException {
    if (wanted == binding) {
      return requireNonNull(bound);
    }
    if (binding != null) {
      leave(binding);
    }
    Statement made = makeOn(wanted);
    try {
      Handles.own(made, this);
      log.replayOn(made);
    } catch (SQLException | RuntimeException e) {
      try (made) {
        throw e;
      }
    }
    binding = wanted;
    bound = made;
    return made;
  }

  /** Some drivers run a statement in the catalog that it was made in. */
  private Statement makeOn(Binding wanted) throws SQLException {
    Object first =
        catalog != null ? catalog : wanted.session.modes.knownDefault(SessionProperty.CATALOG);
    if (first == null || Objects.equals(catalog, handlesCatalog())) {
      return factory.on(wanted.handle);
    }
    String now = wanted.handle.getCatalog();
    wanted.handle.setCatalog((String) first);
    try {
      return factory.on(wanted.handle);
    } finally {
      wanted.handle.setCatalog(now);
    }
  }

  private @Nullable Object handlesCatalog() {
    return connection.settings == null ? null : connection.settings.get(SessionProperty.CATALOG);
  }

  /** Whether the application would lose something of this statement's with the binding. */
  final boolean needs(Binding held) {
    return held == binding
        && bound != null
        && !Handles.hasClosedItself(bound)
        && (mayHaveMoreResults || Handles.holdsResult(bound) || !log.isRepeatable());
  }

  /** Takes the statement off a binding, and keeps what can still be asked of its last execution. */
  final void leave(Binding held) throws SQLException {
    Statement last = bound;
    if (held != binding || last == null) {
      return;
    }
    binding = null;
    bound = null;
    mayHaveMoreResults = false;
    try (last) {
      if (held.isOpen() && Handles.hasClosedItself(last)) {
        closed = true;
      } else if (hasRun && !ranElsewhere) {
        ranElsewhere = true;
        updateCount = held.isOpen() ? last.getUpdateCount() : -1;
        warnings = held.isOpen() ? last.getWarnings() : null;
      }
    }
  }

  final void closeOn(Binding held) throws SQLException {
    if (held == binding && bound != null) {
      bound.close();
    }
  }

  /** Another thread may close a statement in order to stop it, so this never waits for the lock. */
  @Override
  public final void close() throws SQLException {
    closed = true;
    boolean entered = connection.tryEnter();
    try {
      Statement last = bound;
      if (entered) {
        connection.forget(this);
        connection.mayRest = hasRun;
      }
      if (last != null) {
        last.close();
      }
    } finally {
      if (entered) {
        exit();
      }
    }
  }

  @Override
  public final boolean isClosed() throws SQLException {
    if (closed || connection.isClosed()) {
      return true;
    }
    if (!connection.tryEnter()) {
      return false;
    }
    try {
      return closed || (bound != null && isBound() && bound.isClosed());
    } finally {
      connection.exitQuietly();
    }
  }

  @Override
  public final void cancel() throws SQLException {
    cancelled = true;
    Statement last = bound;
    if (last != null && !connection.isClosedByCaller()) {
      last.cancel();
    }
  }

  @Override
  public final void resultClosed() {
    Statement last = bound;
    boolean closedItself = last != null && isBound() && Handles.hasClosedItself(last);
    if ((closedItself || connection.pool.multiplexes()) && connection.tryEnter()) {
      if (closedItself && last == bound && isBound()) {
        closed = true;
        connection.forget(this);
      }
      connection.mayRest = true;
      exit();
    }
  }

  @Override
  public final void beforeRowChange() throws SQLException {
    connection.perform(
        () -> {
          Binding ofResult = binding;
          if (connection.bindForWork() != ofResult) {
            throw new SQLException(
                "This result set belongs to another transaction than the current one, so it cannot change rows",
                "25000");
          }
        });
  }

  @Override
  public final Connection getConnection() throws SQLException {
    connection.perform(this::requireOpen);
    return connection;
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

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return connection.call(() -> type.isInstance(this) ? type.cast(this) : wrapper().unwrap(type));
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    return connection.call(() -> type.isInstance(this) || wrapper().isWrapperFor(type));
  }

  /** A closed statement can be unwrapped, as the drivers' own can. */
  private Statement wrapper() throws SQLException {
    return closed && bound != null ? bound : working();
  }

  @Override
  public final String toString() {
    Statement last = bound;
    return last != null ? last.toString() : "Cistern statement";
  }

  final <T> @Nullable T copyOf(@Nullable T value) {
    T copy = Values.copy(value);
    uncopied |= copy == null && value != null;
    return copy;
  }

  final void rememberOption(String name, @Nullable Object value, Replay<Statement> call) {
    log.option(name.replace("Large", ""), call);
  }

  final void rememberParameter(String name, Object indexOrName, Replay<Statement> call) {
    if (name.equals("registerOutParameter")) {
      log.option(List.of(indexOrName), call);
    } else {
      log.parameter(indexOrName, uncopied ? null : call);
    }
    uncopied = false;
  }

  final void rememberBatch(String name, @Nullable String sql, Replay<Statement> call) {
    log.addBatch(call);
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

  @Forwarding.To(value = "addBatch", enter = "enter", remember = "rememberBatch")
  final Statement batching() throws SQLException {
    return anywhere();
  }

  @Forwarding.To(value = "clearBatch", enter = "enter")
  final Statement clearingBatch() throws SQLException {
    log.clearBatch();
    return anywhere();
  }

  @Forwarding.To(value = "set.*|closeOnCompletion", enter = "enter", remember = "rememberOption")
  final Statement tuning() throws SQLException {
    return anywhere();
  }

  @Forwarding.To(enter = "enter")
  final Statement asking() throws SQLException {
    return anywhere();
  }
}
