package io.cistern.jdbc.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.JdbcCounts;
import io.cistern.jdbc.internal.session.KeptValues;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.SqlAction;
import io.cistern.jdbc.internal.session.StatementCache;
import io.cistern.jdbc.internal.session.StatementCache.Preparer;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.Array;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The connection that a borrower holds: the calls in which the pool has a say, and the hooks for
 * the rest.
 */
@Forwarding
public abstract class ConnectionHandle extends LeasedHandle implements Connection {
  private static final String PLAIN = "prepared";

  /** The kinds of {@link KeptValues} that the borrower has been given. */
  byte givenValues;

  /** Whether the lease has ended for a waiter's sake, while the application's handle is open. */
  boolean lentOn;

  ConnectionHandle(Slot<Session> slot, long lease) {
    super(slot, lease);
  }

  /** Makes the handle of a lease that the caller has just begun. */
  public static ConnectionHandle of(Slot<Session> slot, long lease) throws SQLException {
    try {
      slot.connection().beginRequest();
      return new ForwardingConnectionHandle(slot, lease);
    } catch (SQLException | RuntimeException | Error e) {
      slot.failedLease = lease; // The housekeeper aborts the connection.
      throw e;
    }
  }

  /** A caller that hears "closed" will not close the handle, so the lease has to end here. */
  @Override
  public final boolean isClosed() throws SQLException {
    if (isOpen() && session.hasDied()) {
      slot.reportBroken();
      close();
    }
    return !isOpen();
  }

  @Override
  public final boolean isValid(int seconds) throws SQLException {
    if (!isOpen()) {
      return false;
    }
    boolean valid = call(() -> open().isValid(seconds));
    if (!valid && isOpen()) {
      slot.reportBroken();
    }
    return valid;
  }

  @Override
  public final void abort(@Nullable Executor executor) throws SQLException {
    if (executor == null && isOpen()) {
      throw new SQLException("abort needs an executor", "HY009");
    }
    abort();
  }

  /** The pool marks requests itself. */
  @Override
  public final void beginRequest() {}

  @Override
  public final void endRequest() {}

  @Override
  public final boolean getAutoCommit() throws SQLException {
    return call(() -> !isInJta() && session.modes.isAutoCommit());
  }

  @Override
  public final void setAutoCommit(boolean autoCommit) throws SQLException {
    if (!isInJta() || autoCommit) {
      control(() -> session.control.setAutoCommit(autoCommit, isEmpty()));
    } else {
      requireOpen();
    }
  }

  @Override
  public final void commit() throws SQLException {
    control(() -> session.control.commit(isEmpty()));
  }

  @Override
  public final void rollback() throws SQLException {
    control(() -> session.control.rollback(isEmpty()));
  }

  @Override
  public final void rollback(Savepoint savepoint) throws SQLException {
    work(() -> session.transaction.rollBackTo(savepoint));
  }

  @Override
  public final void releaseSavepoint(Savepoint savepoint) throws SQLException {
    work(() -> session.transaction.release(savepoint));
  }

  private void work(SqlAction step) throws SQLException {
    perform(
        () -> {
          working();
          step.run();
        });
  }

  private void control(SqlAction step) throws SQLException {
    perform(
        () -> {
          slot.touch();
          session.note(Change.USED);
          requireOwnTransaction();
          step.run();
          session.publishDefinitions();
        });
  }

  /** A worker ends only a transaction that has left no warning. */
  @Override
  public final @Nullable SQLWarning getWarnings() throws SQLException {
    return callNullable(() -> session.control.isEnding() ? null : open().getWarnings());
  }

  @Override
  public final void clearWarnings() throws SQLException {
    perform(
        () -> {
          if (!session.control.isEnding()) {
            open().clearWarnings();
          }
        });
  }

  @Override
  public final boolean isReadOnly() throws SQLException {
    return Boolean.TRUE.equals(get(SessionProperty.READ_ONLY));
  }

  @Override
  public final void setReadOnly(boolean readOnly) throws SQLException {
    set(SessionProperty.READ_ONLY, readOnly);
    session.writes.accessChanged();
  }

  @Override
  public final int getTransactionIsolation() throws SQLException {
    return (Integer) requireNonNull(get(SessionProperty.ISOLATION));
  }

  @Override
  public final void setTransactionIsolation(int level) throws SQLException {
    set(SessionProperty.ISOLATION, level);
  }

  @Override
  public final @Nullable String getCatalog() throws SQLException {
    return (String) get(SessionProperty.CATALOG);
  }

  @Override
  public final @Nullable String getSchema() throws SQLException {
    return (String) get(SessionProperty.SCHEMA);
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
  public final void setTypeMap(Map<String, Class<?>> types) throws SQLException {
    set(SessionProperty.TYPE_MAP, types);
  }

  @Override
  public final void setClientInfo(Properties properties) throws SQLClientInfoException {
    changeClientInfo(() -> session.raw.setClientInfo(properties));
  }

  @Override
  public final void setClientInfo(String name, @Nullable String value)
      throws SQLClientInfoException {
    changeClientInfo(() -> session.raw.setClientInfo(name, value));
  }

  @Override
  public final PreparedStatement prepareStatement(String sql) throws SQLException {
    PreparedHandle statement = prepare(sql, PLAIN, raw -> raw.prepareStatement(sql));
    statement.isPlain = true;
    return statement;
  }

  @Override
  public final PreparedStatement prepareStatement(String sql, int generatedKeys)
      throws SQLException {
    return prepare(sql, generatedKeys, raw -> raw.prepareStatement(sql, generatedKeys));
  }

  @Override
  public final PreparedStatement prepareStatement(String sql, int[] columns) throws SQLException {
    return prepare(sql, Arrays.toString(columns), raw -> raw.prepareStatement(sql, columns));
  }

  @Override
  public final PreparedStatement prepareStatement(String sql, String @Nullable [] columns)
      throws SQLException {
    return prepare(
        sql,
        columns == null ? "" : Arrays.asList(columns.clone()),
        raw -> raw.prepareStatement(sql, columns));
  }

  @Override
  public final PreparedStatement prepareStatement(String sql, int type, int concurrency)
      throws SQLException {
    return prepare(
        sql, List.of(type, concurrency), raw -> raw.prepareStatement(sql, type, concurrency));
  }

  @Override
  public final PreparedStatement prepareStatement(
      String sql, int type, int concurrency, int holdability) throws SQLException {
    return prepare(
        sql,
        List.of(type, concurrency, holdability),
        raw -> raw.prepareStatement(sql, type, concurrency, holdability));
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    return expose(this, open(), type);
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    return wraps(this, open(), type);
  }

  @Override
  public final String toString() {
    return "Cistern connection of key "
        + Texts.quote(slot.subPool().label())
        + (isOpen() ? "" : " (closed)");
  }

  @Forwarding.To(value = "setSavepoint", enter = "enter")
  final Connection saving() throws SQLException {
    working();
    session.transaction.examine();
    return session.transaction.forSavepoints();
  }

  @Forwarding.To(value = "setShardingKey.*", enter = "enter")
  final Connection movingForGood() throws SQLException {
    Connection raw = working();
    session.note(Effect.LASTING);
    return raw;
  }

  @Forwarding.To(
      value = "createStatement|prepareCall",
      enter = "enterReading",
      exit = "exitReading")
  final Connection makingStatement() throws SQLException {
    return preparing();
  }

  @Forwarding.To(value = "create(N?[BC]lob|SQLXML|Struct)", enter = "enter")
  final Connection makingLocator() throws SQLException {
    Connection raw = working();
    session.note(Change.LOCATOR);
    return raw;
  }

  /** The driver may look the type up in the session's schema. */
  @Forwarding.To(value = "createArrayOf", enter = "enter")
  final Connection makingArray() throws SQLException {
    return preparing();
  }

  @Forwarding.Result
  final Savepoint wrap(Savepoint savepoint) {
    session.note(Effect.SAVEPOINT);
    return session.transaction.noteSavepoint(savepoint);
  }

  @Forwarding.Result
  final Statement wrap(Statement raw) throws SQLException {
    return adopt(new ForwardingStatementHandle(this, raw));
  }

  @Forwarding.Result
  final CallableStatement wrap(CallableStatement raw, String sql) throws SQLException {
    return adopt(new ForwardingCallableHandle(this, raw, sql, session.effectsOfCall(sql)));
  }

  @Forwarding.Result
  final DatabaseMetaData wrap(DatabaseMetaData raw) {
    return new ForwardingMetaDataHandle(this, raw);
  }

  @Forwarding.Result
  final Map<String, Class<?>> wrap(@Nullable Map<String, Class<?>> types) {
    return SessionProperty.copy(types);
  }

  @Forwarding.Result
  final Properties wrap(@Nullable Properties clientInfo) {
    return SessionProperty.copy(clientInfo);
  }

  @Forwarding.Result
  final @Nullable Array wrap(@Nullable Array raw) throws SQLException {
    return Locators.wrap(this, null, raw, Array.class);
  }

  /** Is called before a value is used in a way that needs this connection. */
  final void requireNotLentOn(byte kind) throws SQLException {
    if (lentOn) {
      throw session.rules.keptValues.lost(kind);
    }
  }

  private @Nullable Object get(SessionProperty property) throws SQLException {
    return callNullable(() -> session.modes.get(property));
  }

  private void set(SessionProperty property, @Nullable Object value) throws SQLException {
    perform(
        () -> {
          slot.touch();
          session.note(Change.USED);
          session.modes.set(property, value);
        });
  }

  private void changeClientInfo(SqlAction change) throws SQLClientInfoException {
    Handles.changeClientInfo(
        () ->
            perform(
                () -> {
                  preparing();
                  session.noteProperty(SessionProperty.CLIENT_INFO);
                  change.run();
                }));
  }

  /** The variant stands for the arguments other than the SQL, in the statement cache's key. */
  private PreparedHandle prepare(String sql, Object variant, Preparer preparer)
      throws SQLException {
    enterReading();
    try {
      try {
        return prepareOrReuse(sql, variant, preparer);
      } catch (SQLException e) {
        throw failed(e);
      }
    } catch (VirtualMachineError e) {
      slot.failedLease = lease;
      closed = true;
      throw e;
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    } finally {
      exitReading();
    }
  }

  private PreparedHandle prepareOrReuse(String sql, Object variant, Preparer preparer)
      throws SQLException {
    Connection raw = preparing();
    int effects = session.effectsOf(sql);
    StatementCache cache = session.cache;
    StatementCache.Key key = session.cacheKey(sql, effects, variant);
    if (cache == null || key == null) {
      return adopt(new ForwardingPreparedHandle(this, preparer.prepare(raw), sql, effects, null));
    }
    StatementCache.Entry entry = cache.take(key);
    JdbcCounts counts = session.rules.counts;
    (entry != null ? counts.statementCacheHits : counts.statementCacheMisses).increment();
    StatementCache.Entry used = entry != null ? entry : cache.newEntry(key, preparer, raw);
    PreparedHandle handle =
        new ForwardingPreparedHandle(this, used.statement(), sql, effects, used);
    handle.reused = entry != null;
    return adopt(handle);
  }

  private <H extends StatementHandle> H adopt(H statement) throws SQLException {
    add(statement);
    // Another thread's close either finds the statement listed, or has ended the lease by now.
    if (!isOpen()) {
      if (remove(statement)) {
        statement.release();
      }
      requireOpen();
    }
    Integer timeout = session.rules.queryTimeout;
    if (timeout != null) {
      statement.setQueryTimeout(timeout);
    }
    return statement;
  }
}
