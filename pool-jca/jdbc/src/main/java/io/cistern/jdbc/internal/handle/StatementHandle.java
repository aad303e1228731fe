package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.StatementCache;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A borrower's statement. It notes what each SQL text may do to the session before it is sent. */
@Forwarding
public abstract class StatementHandle extends ValueSource implements Statement {
  private final Statement raw;

  /** The handle of the result set that was handed out last. */
  @Nullable ResultSetHandle result;

  /** The logical statement that the application holds in place of this one, if any. */
  @Nullable StatementOwner owner;

  /** Its prepared SQL, or the last text of its batch. */
  @Nullable String sql;

  /** What its prepared SQL may do. */
  int effects;

  /** What the texts in its batch may do. */
  private int batchEffects;

  /** Whether an option has changed that {@link StatementCache} restores. */
  boolean tuned;

  /** Whether something has changed that cannot be undone for a later user. */
  boolean spoiled;

  /**
   * Whether the statement came from the cache and has not run since, so that its results are an
   * earlier borrower's.
   */
  boolean reused;

  /** Whether the pool wants to know if the running SQL changes any rows. */
  private boolean countsRows;

  private boolean closed;

  StatementHandle(ConnectionHandle connection, Statement raw) {
    super(connection);
    this.raw = raw;
  }

  @Override
  public final void close() throws SQLException {
    // After the lease the connection is another's, and whoever ended the lease closes the
    // statement.
    if (closed || !connection.tryEnter()) {
      return;
    }
    try {
      if (connection.isOpen() && connection.remove(this)) {

        release();
      }
    } catch (SQLException e) {
      throw failed(e);
    } catch (VirtualMachineError e) {
      connection.slot.failedLease = connection.lease;
      connection.closed = true;
      throw e;
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    } finally {
      exit();
    }
  }

  @Override
  public final void release() throws SQLException {
    closed = true;
    Session session = connection.session;
    if (session.running == raw) {
      if (connection.hasOtherCalls()) {
        spoiled = true; // Another thread may still be running the statement.
      } else {
        session.running = null;
      }
    }
    dispose();
  }

  void dispose() throws SQLException {
    raw.close();
  }

  @Override
  public final boolean isClosed() throws SQLException {
    return !isOpen() || raw.isClosed();
  }

  @Override
  public final Connection getConnection() throws SQLException {
    open();
    return connection;
  }

  /**
   * A timer may cancel at any time, so a late call does nothing rather than hit the next borrower.
   */
  @Override
  public final void cancel() throws SQLException {
    if (isOpen() && connection.ifListed(this, this::noteCancel)) {
      try {
        raw.cancel();
      } finally {
        connection.session.cancelling.decrementAndGet();
      }
    }
  }

  private void noteCancel() {
    spoiled = true;
    connection.session.cancelling.incrementAndGet();
    connection.session.note(Change.CANCELLED);
  }

  @Override
  public final <T> T unwrap(Class<T> type) throws SQLException {
    connection.requireOpen();
    T unwrapped = connection.expose(this, raw, type);
    spoiled |= unwrapped != this;
    return unwrapped;
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    connection.requireOpen();
    return LeasedHandle.wraps(this, raw, type);
  }

  @Override
  public final String toString() {
    return isOpen() ? raw.toString() : "Closed Cistern statement";
  }

  @Forwarding.To(value = "execute.*", enter = "enter", exit = "exitRunning", after = "ran")
  final Statement running(String sql) throws SQLException {
    willRun(sql, connection.session.effectsOf(sql));
    return raw;
  }

  @Forwarding.To(value = "execute.*", enter = "enter", exit = "exitRunning", after = "ran")
  final Statement runningBatch() throws SQLException {
    boolean hasEarlierResults = reused;
    willRun(sql, effects | batchEffects | Change.BATCH);
    reused = hasEarlierResults; // An empty batch leaves them in place in MariaDB's driver.
    batchEffects = 0;
    return raw;
  }

  @Forwarding.To("addBatch")
  final Statement batching(String sql) throws SQLException {
    Statement statement = open();
    this.sql = sql;
    batchEffects = Effect.ofSequence(batchEffects, connection.session.effectsOf(sql));
    return statement;
  }

  @Forwarding.To("clearBatch")
  final Statement clearingBatch() throws SQLException {
    batchEffects = 0;
    return open();
  }

  @Forwarding.To(value = "setQueryTimeout", enter = "enter")
  final Statement timing() throws SQLException {
    Statement statement = tuning();
    if (connection.session.dialect.keepsQueryTimeout()) {
      connection.session.noteProperty(SessionProperty.QUERY_TIMEOUT);
    }
    return statement;
  }

  @Forwarding.To("setFetchSize|setMaxRows")
  final Statement tuning() throws SQLException {
    tuned = true;
    return open();
  }

  @Forwarding.To("getResultSet|getGeneratedKeys|get(Large)?UpdateCount")
  final Statement executed() throws SQLException {
    requireOpen();
    return reused ? unexecuted() : raw;
  }

  /** Returns a statement like this one that has never run, to give the driver's own answers. */
  Statement unexecuted() throws SQLException {
    return raw;
  }

  @Forwarding.To(value = "getMoreResults", enter = "enter")
  final Statement movingOn() throws SQLException {
    spoiled = true;
    return executed();
  }

  @Forwarding.To("set.*|closeOnCompletion")
  final Statement spoiling() throws SQLException {
    spoiled = true;
    return open();
  }

  @Forwarding.To
  final Statement open() throws SQLException {
    requireOpen();
    return raw;
  }

  @Forwarding.Result
  final @Nullable ResultSet wrap(@Nullable ResultSet rows) {
    if (rows == null) {
      return null;
    }
    if (result == null || !result.isFor(rows)) {
      result = new ForwardingResultSetHandle(connection, this, rows);
    }
    return result;
  }

  @Forwarding.Failure
  final SQLException failed(SQLException failure) {
    spoiled = true;
    reused &= !(failure instanceof BatchUpdateException);
    return connection.failed(failure);
  }

  @Override
  final StatementHandle statement() {
    return this;
  }

  /** Follows a driver that has closed the statement with its last result set. */
  final void resultClosed() throws SQLException {
    if (spoiled && raw.isClosed()) {
      close();
    }
    if (owner != null) {
      owner.resultClosed();
    }
  }

  @Override
  final boolean holdsResult() {
    return result != null && result.holdsResult();
  }

  final void exitRunning() {
    // A session is lent again only after its handle has been closed.
    if (!connection.closed) {
      connection.session.isRunning = false;
    }
    exit();
  }

  final ResultSet ran(ResultSet rows) throws SQLException {
    connection.session.afterStatement(
        !countsRows || !connection.session.dialect.showsEmptyResults() || rows.isBeforeFirst());
    return rows;
  }

  final boolean ran(boolean hasRows) throws SQLException {
    connection.session.afterStatement(!countsRows || (hasRows ? returnedRows() : countedRows()));
    return hasRows;
  }

  private boolean returnedRows() throws SQLException {
    return !connection.session.dialect.showsEmptyResults() || raw.getResultSet().isBeforeFirst();
  }

  private boolean countedRows() throws SQLException {
    return !connection.session.dialect.repeatsUpdateCount() || raw.getUpdateCount() != 0;
  }

  final int ran(int count) throws SQLException {
    connection.session.afterStatement(count != 0);
    return count;
  }

  final long ran(long count) throws SQLException {
    connection.session.afterStatement(count != 0);
    return count;
  }

  final int[] ran(int[] counts) throws SQLException {
    reused &= counts != null && counts.length == 0;
    connection.session.afterStatement(
        counts == null || Arrays.stream(counts).anyMatch(count -> count != 0));
    return counts;
  }

  final long[] ran(long[] counts) throws SQLException {
    reused &= counts != null && counts.length == 0;
    connection.session.afterStatement(
        counts == null || Arrays.stream(counts).anyMatch(count -> count != 0));
    return counts;
  }

  final boolean isOpen() {
    return !closed && connection.isOpen();
  }

  final void requireOpen() throws SQLException {
    connection.requireOpen();
    if (closed) {
      throw Handles.closedStatement(connection.session);
    }
  }

  final void willRun(@Nullable String text, int sqlEffects) throws SQLException {
    if (closed) {
      requireOpen();
    }
    connection.beforeStatement(sqlEffects);
    reused = false;
    countsRows = (sqlEffects & (Effect.WRITE | Effect.UNCOUNTED_WRITE)) == Effect.WRITE;
    if (connection.session.running != raw) {
      connection.session.running = raw;
    }
    connection.session.startsToRun(text, sqlEffects);
  }
}
