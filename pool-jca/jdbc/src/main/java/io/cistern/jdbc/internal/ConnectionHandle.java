package io.cistern.jdbc.internal;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.CloseReason;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.engine.Statistics;
import io.cistern.internal.settings.Texts;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.Array;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;
import java.sql.Wrapper;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What a borrower holds. It belongs to one lease: once that has ended, by its close or by the pool,
 * it and everything that came from it refuse work, and closing it again does nothing.
 */
@Forwarding
abstract class ConnectionHandle extends ResourceOwner implements Connection {
  private static final String PLAIN = "prepared";

  final Session session;
  private final Slot<Session> slot;
  private final long lease;
  private final @Nullable WorkGuard guard;

  /** The transaction's lease, if this is one of its handles. */
  private final @Nullable SharedLease shared;

  private boolean closed;

  ConnectionHandle(
      Slot<Session> slot, long lease, @Nullable WorkGuard guard, @Nullable SharedLease shared) {
    this.slot = slot;
    this.lease = lease;
    this.guard = guard;
    this.shared = shared;
    session = slot.connection();
  }

  @Override
  public final void close() throws SQLException {
    if (shared != null) {
      closeShared(shared);
      return;
    }
    if (closed) {
      return;
    }
    closed = true;
    if ((isEmpty() && session.giveBackIfClean(slot, lease)) || !slot.beginReset(lease)) {
      return;
    }
    session.giveBack(slot, lease, takeAll(null));
  }

  private void closeShared(SharedLease transaction) throws SQLException {
    if (isOpen()) {
      closed = true;
      transaction.forget(this);
      List<Resource> leftOpen = takeAll(null);
      if (leftOpen != null) {
        try {
          for (Resource resource : leftOpen) {
            resource.release();
          }
        } catch (SQLException e) {
          transaction.retire();
          transaction.failed(e);
        }
      }
    }
  }

  @Override
  public final boolean isClosed() {
    return !isOpen();
  }

  @Override
  public final boolean isValid(int seconds) throws SQLException {
    if (!isOpen()) {
      return false;
    }
    boolean valid = open().isValid(seconds);
    if (!valid && isOpen()) {
      slot.reportBroken();
    }
    return valid;
  }

  @Override
  public final void abort(Executor executor) {
    if (!closed) {
      slot.revoke(lease, CloseReason.REVOKED);
    }
  }

  /** The pool marks requests itself. */
  @Override
  public final void beginRequest() {}

  @Override
  public final void endRequest() {}

  @Override
  public final boolean getAutoCommit() throws SQLException {
    try {
      Connection raw = open();
      return shared == null && raw.getAutoCommit();
    } catch (SQLException e) {
      throw failed(e);
    }
  }

  @Override
  public final void setAutoCommit(boolean autoCommit) throws SQLException {
    if (shared == null || autoCommit) {
      perform(() -> controlling().setAutoCommit(autoCommit));
    } else {
      open();
    }
  }

  @Override
  public final void commit() throws SQLException {
    perform(
        () -> {
          Connection raw = controlling();
          if (!raw.getAutoCommit() && session.isTransactionAborted()) {
            rollback();
            throw new SQLTransactionRollbackException(
                "The transaction was rolled back and nothing was stored, because one of its statements had failed",
                "25P02");
          }
          raw.commit();
        });
    session.transactionEnded();
  }

  @Override
  public final void rollback() throws SQLException {
    perform(() -> controlling().rollback());
    session.transactionEnded();
  }

  /** In a JTA transaction, where JDBC does not let it change, the hint is dropped. */
  @Override
  public final void setReadOnly(boolean readOnly) throws SQLException {
    if (shared == null) {
      set(SessionProperty.READ_ONLY, readOnly);
    } else {
      open();
    }
  }

  @Override
  public final void setTransactionIsolation(int level) throws SQLException {
    if (shared == null) {
      set(SessionProperty.ISOLATION, level);
    } else if (getTransactionIsolation() != level) {
      // Some drivers would commit the work so far.
      throw new SQLException(
          "The isolation level cannot change inside a JTA transaction. Set defaultTransactionIsolation",
          "25001");
    }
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
    return prepare(sql, PLAIN, raw -> raw.prepareStatement(sql));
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

  @Forwarding.To("rollback|setSavepoint|releaseSavepoint")
  final Connection controlling() throws SQLException {
    Connection raw = working();
    if (shared != null) {
      throw new SQLException(
          "This connection is part of a JTA transaction, which only the transaction manager may commit or roll back",
          "2D000");
    }
    return raw;
  }

  @Forwarding.To("setShardingKey.*")
  final Connection movingForGood() throws SQLException {
    return working(Effect.LASTING);
  }

  @Forwarding.To("createStatement|prepareCall")
  final Connection working() throws SQLException {
    return working(Change.USED);
  }

  @Forwarding.To
  final Connection open() throws SQLException {
    requireOpen();
    session.note(Change.USED);
    return session.raw;
  }

  @Forwarding.Result
  final Statement wrap(Statement raw) throws SQLException {
    return adopt(new ForwardingStatementHandle(this, raw));
  }

  @Forwarding.Result
  final CallableStatement wrap(CallableStatement raw, String sql) throws SQLException {
    return adopt(new ForwardingCallableHandle(this, raw, session.effects.of(sql)));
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

  @Forwarding.Failure
  final SQLException failed(SQLException failure) {
    if (isOpen()) {
      session.failed(slot, failure);
    }
    return failure;
  }

  /** A driver that stopped in the middle of an exchange may have left its answer on the wire. */
  @Forwarding.Crash
  final void crashed() {
    if (isOpen()) {
      slot.retire(CloseReason.UNCLEAN);
    }
  }

  final void touch() {
    slot.touch();
    session.worker = Thread.currentThread().getId();
  }

  final boolean isOpen() {
    return slot.isHeld(lease) && !closed;
  }

  final void requireOpen() throws SQLException {
    if (!isOpen()) {
      throw closedException();
    }
  }

  private SQLException closedException() {
    String why =
        closed
            ? ""
            : shared != null
                ? ": its transaction has ended or timed out, or the pool took it back"
                : " by the pool: it was aborted, reclaimed as abandoned, closed by an operator, or the pool has shut down";
    return new SQLNonTransientConnectionException("The connection has been closed" + why, "08003");
  }

  /** Is called before work that must belong to the right transaction, and notes its changes. */
  final Connection working(int changes) throws SQLException {
    requireOpen();
    if (guard != null) {
      guard.check();
    }
    touch();
    session.note(changes | Change.USED);
    return session.raw;
  }

  /** Unwraps. The driver's own object can change the session out of the pool's sight. */
  final <T> T expose(Wrapper handle, Wrapper raw, Class<T> type) throws SQLException {
    if (type.isInstance(handle)) {
      return type.cast(handle);
    }
    T exposed = type.isInstance(raw) ? type.cast(raw) : raw.unwrap(type);
    working(Change.EXPOSED);
    return exposed;
  }

  static boolean wraps(Wrapper handle, Wrapper raw, Class<?> type) throws SQLException {
    return type.isInstance(handle) || type.isInstance(raw) || raw.isWrapperFor(type);
  }

  private void set(SessionProperty property, @Nullable Object value) throws SQLException {
    working();
    perform(() -> session.set(property, value));
  }

  private void perform(SessionState.Bounded step) throws SQLException {
    try {
      step.run();
    } catch (SQLException e) {
      throw failed(e);
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    }
  }

  private void changeClientInfo(SessionState.Bounded change) throws SQLClientInfoException {
    try {
      working(SessionProperty.CLIENT_INFO.bit);
      change.run();
    } catch (SQLException e) {
      throw failed(e) instanceof SQLClientInfoException own
          ? own
          : new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of(), e);
    }
  }

  private interface Preparer {
    PreparedStatement prepare(Connection raw) throws SQLException;
  }

  /** The variant stands for the arguments other than the SQL, in the statement cache's key. */
  private PreparedStatement prepare(String sql, Object variant, Preparer preparer)
      throws SQLException {
    try {
      Connection raw = working();
      int effects = session.effects.of(sql);
      StatementCache cache = session.cache;
      StatementCache.Key key = effects == 0 ? session.cacheKey(sql, variant) : null;
      if (cache == null || key == null) {
        return adopt(new ForwardingPreparedHandle(this, preparer.prepare(raw), effects, null));
      }
      StatementCache.Entry entry = cache.take(key);
      Statistics statistics = slot.subPool().statistics();
      (entry != null ? statistics.statementCacheHits : statistics.statementCacheMisses).increment();
      StatementCache.Entry used =
          entry != null ? entry : cache.newEntry(key, preparer.prepare(raw));
      PreparedHandle handle = new ForwardingPreparedHandle(this, used.statement(), effects, used);
      handle.reused = entry != null;
      return adopt(handle);
    } catch (SQLException e) {
      throw failed(e);
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    }
  }

  private <H extends StatementHandle> H adopt(H statement) throws SQLException {
    add(statement);
    Integer timeout = session.rules.queryTimeout;
    if (timeout != null) {
      statement.setQueryTimeout(timeout);
    }
    return statement;
  }
}
