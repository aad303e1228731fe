package io.cistern.jdbc.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.handle.ConnectionHandle;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.logical.JtaTransactions.State;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.SqlAction;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A connection that works in whichever JTA transaction is current, and that may rest without a
 * physical connection. It answers what it can by itself, so that a resting handle borrows nothing
 * until its next statement.
 */
@Forwarding
public abstract class LogicalConnection extends BindingChooser implements Connection {
  LogicalConnection(LogicalPool pool, JdbcKey key, @Nullable JtaTransactions jta, Session session) {
    super(pool, key, jta, session);
  }

  interface Call<T> {
    @Nullable T call() throws SQLException;
  }

  /** Makes a call under the handle's lock. */
  final <T> T call(Call<T> call) throws SQLException {
    return requireNonNull(callNullable(call));
  }

  final <T> @Nullable T callNullable(Call<T> call) throws SQLException {
    enter();
    try {
      return call.call();
    } finally {
      exit();
    }
  }

  final void perform(SqlAction step) throws SQLException {
    call(
        () -> {
          step.run();
          return true;
        });
  }

  /** A caller that hears "closed" will not close the handle, so that happens here. */
  @Override
  public final boolean isClosed() throws SQLException {
    Binding held = binding;
    if (held != null && !isClosedByCaller() && isLost(held) && tryEnter()) {
      try {
        if (held == binding && isLost(held)) {
          close();
        }
      } finally {
        exitQuietly();
      }
    }
    return isClosedByCaller();
  }

  private static boolean isLost(Binding held) throws SQLException {
    return !held.abortedWithTransaction && (!held.isOpen() || held.session.hasDied());
  }

  @Override
  public final boolean isValid(int seconds) throws SQLException {
    if (seconds < 0) {
      throw new SQLException("The timeout is negative", "22023");
    }
    try {
      return call(() -> seconds == 0 ? bind().handle.isValid(0) : isValidWithin(seconds));
    } catch (SQLException noConnection) {
      return false;
    }
  }

  /** The wait for a connection and the driver's check share the time, in whole seconds. */
  private boolean isValidWithin(int seconds) throws SQLException {
    long start = System.nanoTime();
    Binding held = bindWithin(TimeUnit.SECONDS.toNanos(seconds));
    long waited = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
    return held.handle.isValid((int) Math.max(1, seconds - waited));
  }

  @Override
  public final void abort(@Nullable Executor executor) throws SQLException {
    if (executor == null && !isClosedByCaller()) {
      throw new SQLException("abort needs an executor", "HY009");
    }
    Binding held = binding;
    if (held != null && !isClosedByCaller()) {
      held.handle.abort(executor);
    }
    close();
  }

  @Override
  public final void beginRequest() {}

  @Override
  public final void endRequest() {}

  /** Whether the handle has no connection, and would borrow one for itself alone. */
  private boolean restsUnbound() {
    return binding == null && earlier.isEmpty() && jtaState() == State.NONE;
  }

  private HandleSettings settings() {
    if (settings == null) {
      settings = new HandleSettings();
    }
    return settings;
  }

  private boolean wantsAutoCommit() {
    Boolean given = settings == null ? null : settings.autoCommit;
    return given != null ? given : lastSession.isAutoCommitByDefault();
  }

  @Override
  public final boolean getAutoCommit() throws SQLException {
    return call(
        () ->
            jtaState() == State.NONE
                && (restsUnbound() ? wantsAutoCommit() : bind().handle.getAutoCommit()));
  }

  @Override
  public final void setAutoCommit(boolean autoCommit) throws SQLException {
    perform(
        () -> {
          if (autoCommit) {
            requireOwnTransaction();
          } else if (jtaState() != State.NONE) {
            return;
          }
          Binding held = restsUnbound() ? null : bind();
          // The mode changes even if the commit that comes with it fails.
          settings().autoCommit = autoCommit;
          if (held != null) {
            mayRest = held.session.control.hasBegun();
            held.handle.setAutoCommit(autoCommit);
          }
        });
  }

  @Override
  public final void commit() throws SQLException {
    end(true);
  }

  @Override
  public final void rollback() throws SQLException {
    end(false);
  }

  private void end(boolean commit) throws SQLException {
    perform(
        () -> {
          requireOwnTransaction();
          if (restsUnbound() && !wantsAutoCommit()) {
            return;
          }
          ConnectionHandle handle = bind().handle;
          mayRest = true;
          if (commit) {
            handle.commit();
          } else {
            handle.rollback();
          }
        });
  }

  private void requireOwnTransaction() throws SQLException {
    if (jtaState() != State.NONE) {
      throw Handles.notOwnTransaction();
    }
  }

  @Override
  public final boolean isReadOnly() throws SQLException {
    return call(
        () ->
            known(SessionProperty.READ_ONLY) instanceof Boolean readOnly
                ? readOnly
                : bind().handle.isReadOnly()
                    || (settings != null && settings.isReadOnly() && jtaState() != State.NONE));
  }

  /** After a JTA transaction's first statement, the pool itself refuses this handle's writes. */
  @Override
  public final void setReadOnly(boolean readOnly) throws SQLException {
    perform(
        () -> {
          Binding held = restsUnbound() ? null : bind();
          if (held != null && !(held.isInTransaction() && held.session.control.hasBegun())) {
            held.handle.setReadOnly(readOnly);
          }
          settings().put(SessionProperty.READ_ONLY, readOnly, binding);
        });
  }

  @Override
  public final int getTransactionIsolation() throws SQLException {
    return call(
        () ->
            known(SessionProperty.ISOLATION) instanceof Integer level
                ? level
                : bind().handle.getTransactionIsolation());
  }

  @Override
  public final void setTransactionIsolation(int level) throws SQLException {
    perform(
        () -> {
          if (!restsUnbound()
              || !Integer.valueOf(level)
                  .equals(lastSession.modes.knownDefault(SessionProperty.ISOLATION))) {
            HandleSettings.setIsolation(bind(), level);
          }
          settings().put(SessionProperty.ISOLATION, level, binding);
        });
  }

  /** Returns a mode's value if it takes no connection to know it, and otherwise null. */
  private @Nullable Object known(SessionProperty property) {
    Object byDefault = restsUnbound() ? lastSession.modes.knownDefault(property) : null;
    Object given = settings == null || byDefault == null ? null : settings.get(property);
    return given != null ? given : byDefault;
  }

  @Override
  public final void setCatalog(@Nullable String catalog) throws SQLException {
    set(SessionProperty.CATALOG, catalog);
  }

  @Override
  public final void setSchema(@Nullable String schema) throws SQLException {
    set(SessionProperty.SCHEMA, schema);
  }

  @Override
  public final void setHoldability(int holdability) throws SQLException {
    set(SessionProperty.HOLDABILITY, holdability);
  }

  @Override
  public final void setNetworkTimeout(Executor executor, int millis) throws SQLException {
    set(SessionProperty.NETWORK_TIMEOUT, millis);
  }

  @Override
  public final void setTypeMap(@Nullable Map<String, Class<?>> types) throws SQLException {
    set(SessionProperty.TYPE_MAP, SessionProperty.copy(types));
  }

  private void set(SessionProperty property, @Nullable Object value) throws SQLException {
    perform(
        () -> {
          Binding held = property == SessionProperty.SCHEMA ? bindForWork() : bind();
          property.set(held.handle, value);
          // Drivers take no catalog for no change.
          if (value != null || property != SessionProperty.CATALOG) {
            settings().put(property, value, binding);
            if (Namespace.PROPERTIES.contains(property)) {
              noteName(held, property, value);
            }
          }
        });
  }

  private void noteName(Binding held, SessionProperty property, @Nullable Object name) {
    held.namespace().put(property, name);
    TransactionLease lease = held.isInTransaction() ? findLease() : null;
    if (lease != null) {
      lease.putName(property, name);
    }
  }

  @Override
  public final void setClientInfo(Properties properties) throws SQLClientInfoException {
    changeClientInfo(handle -> handle.setClientInfo(properties));
  }

  @Override
  public final void setClientInfo(String name, @Nullable String value)
      throws SQLClientInfoException {
    changeClientInfo(handle -> handle.setClientInfo(name, value));
  }

  private void changeClientInfo(Replay<Connection> change) throws SQLClientInfoException {
    Handles.changeClientInfo(
        () ->
            perform(
                () -> {
                  ConnectionHandle handle = bindForWork().handle;
                  change.on(handle);
                  settings().put(SessionProperty.CLIENT_INFO, handle.getClientInfo(), binding);
                }));
  }

  @Override
  public final @Nullable SQLWarning getWarnings() throws SQLException {
    return callNullable(
        () -> binding == null || !binding.isOpen() ? null : binding.handle.getWarnings());
  }

  @Override
  public final void clearWarnings() throws SQLException {
    perform(
        () -> {
          if (binding != null && binding.isOpen()) {
            binding.handle.clearWarnings();
          }
        });
  }

  @Override
  public final DatabaseMetaData getMetaData() throws SQLException {
    return call(() -> new ForwardingLogicalMetaData(this, bind().handle.getMetaData()));
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return call(() -> type.isInstance(this) ? type.cast(this) : bindForWork().handle.unwrap(type));
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    return call(() -> type.isInstance(this) || bind().handle.isWrapperFor(type));
  }

  @Override
  public final String toString() {
    return "Cistern connection of key "
        + Texts.quote(key.toString())
        + (isClosedByCaller() ? " (closed)" : "");
  }

  /** These make a statement, and remember how to make it on another connection. */
  @Forwarding.To(
      value = "createStatement|prepare(Statement|Call)",
      enter = "enter",
      remember = "wrap")
  final Connection makingStatement() throws SQLException {
    return bindForStatement().handle;
  }

  @Forwarding.To(
      value =
          "getSchema|(set|release)Savepoint|rollback|setShardingKey.*|create(N?[BC]lob|SQLXML|Struct)",
      enter = "enter")
  final Connection working() throws SQLException {
    return bindForWork().handle;
  }

  @Forwarding.To(enter = "enter")
  final Connection asking() throws SQLException {
    return bind().handle;
  }

  final Statement wrap(Statement made, MovableStatement.Factory factory) {
    return adopt(new ForwardingLogicalStatement(this, made, factory));
  }

  final PreparedStatement wrap(PreparedStatement made, MovableStatement.Factory factory) {
    return adopt(new ForwardingLogicalPrepared(this, made, factory));
  }

  final CallableStatement wrap(CallableStatement made, MovableStatement.Factory factory) {
    return adopt(new ForwardingLogicalCallable(this, made, factory));
  }

  /** The argument is an array of the columns whose keys are wanted. */
  static <T> @Nullable T copyOf(@Nullable T columns) {
    return Values.copy(columns);
  }
}
