package io.cistern.jdbc.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.handle.StatementOwner;
import io.cistern.jdbc.internal.session.SessionProperty;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A statement that follows its {@link LogicalConnection} from one binding to the next. It is made
 * again there, with all that the application has set on it. Its connection's lock guards its
 * fields.
 */
public abstract class MovableStatement implements StatementOwner {
  /** Makes the statement on a connection. */
  interface Factory {
    Statement on(Connection connection) throws SQLException;
  }

  final LogicalConnection connection;
  final StatementLog log = new StatementLog();
  private final Factory factory;

  /** The catalog that the handle had been given when the statement was made, if any. */
  private final @Nullable Object catalog;

  // These two fields are null together, while the statement has no connection.
  @Nullable Binding binding;
  @Nullable Statement bound;

  boolean hasRun;

  /** Whether {@link #copyOf} has met a value that it cannot copy, in the call under way. */
  private boolean uncopied;

  volatile boolean closed;

  MovableStatement(LogicalConnection connection, Statement made, Factory factory) {
    this.connection = connection;
    this.factory = factory;
    catalog = handlesCatalog();
    binding = connection.binding;
    bound = made;
    Handles.own(made, this);
  }

  /** Whether the application may ask the last execution for more than a count or one result set. */
  abstract boolean mayHaveMoreResults();

  /** Keeps what can still be asked of the last execution. The argument is null if that is lost. */
  abstract void keepResultsOf(@Nullable Statement leaving) throws SQLException;

  final void enter() throws SQLException {
    connection.enter();
  }

  final void exit() {
    connection.exit();
  }

  final void requireOpen() throws SQLException {
    if (closed || (bound != null && isBound() && Handles.hasClosedItself(bound))) {
      throw Handles.closedStatement(connection.lastSession);
    }
  }

  final boolean isBound() {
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
        && (mayHaveMoreResults() || Handles.holdsResult(bound) || !log.isRepeatable());
  }

  /** Takes the statement off a binding. */
  final void leave(Binding held) throws SQLException {
    Statement last = bound;
    if (held != binding || last == null) {
      return;
    }
    binding = null;
    bound = null;
    try (last) {
      if (held.isOpen() && Handles.hasClosedItself(last)) {
        closed = true;
      } else {
        keepResultsOf(held.isOpen() ? last : null);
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
