package io.cistern.jdbc.internal.session;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.SqlEffects;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection, and what its borrower has done to it.
 *
 * <p>Only the holder of the slot uses it, and the slot's CAS carries its fields from one holder to
 * the next. The exception is {@link #abort}, which runs beside a borrower who has lost the lease,
 * and after which the session is never used again.
 */
public final class Session {
  private static final int NAMESPACE = SessionProperty.CATALOG.bit | SessionProperty.SCHEMA.bit;
  private static final int UNKNOWN_MEANING = Effect.SESSION | Effect.LASTING | Change.EXPOSED;

  public final Physical physical;
  public final Connection raw;
  public final Dialect dialect;
  public final SessionRules rules;
  public final SessionState state;
  public final SqlEffects effects;
  public final @Nullable StatementCache cache;

  /** Whether the driver does anything in {@code beginRequest}. Most inherit JDBC's empty one. */
  public final boolean hasRequests;

  /** The driver's names of the array types that it has looked up. */
  public final Set<String> arrayTypes = new HashSet<>();

  public final int timeLimitMillis;
  private final @Nullable String validationQuery;

  /**
   * The bits of {@link Effect}, {@link Change} and {@link SessionProperty}. When lent, at most
   * USED.
   */
  public int changes;

  /** The statement that ran last, for {@link #abort} to cancel. */
  public @Nullable Statement running;

  /** The id of the thread that did work last. It may still be at it when another thread closes. */
  public long worker;

  /**
   * Cancellations on their way. Some travel over another connection, and hit whatever runs then.
   */
  public final AtomicInteger cancelling = new AtomicInteger();

  // What the borrower's setters chose, since it changes what a statement means.
  private @Nullable Object catalog;
  private @Nullable Object schema;
  private int schemaVersion;

  public Session(Physical physical, SessionRules rules) throws SQLException, NoSuchMethodException {
    this.physical = physical;
    this.rules = rules;
    raw = physical.connection();
    JdbcSettings settings = rules.settings;
    schemaVersion = rules.schemaVersion.get();
    dialect = Dialect.of(raw);
    effects = rules.effectsFor(dialect.syntax());
    cache = rules.cacheSize == 0 ? null : new StatementCache(rules.cacheSize);
    hasRequests = !raw.getClass().getMethod("beginRequest").isDefault();
    long limit =
        settings.validationQueryTimeout() > 0
            ? settings.validationQueryTimeout() * 1000L
            : settings.connectTimeoutMillis();
    timeLimitMillis = (int) Math.min(limit, Integer.MAX_VALUE);
    validationQuery = settings.validationQuery();
    state = new SessionState(physical, dialect, settings);
  }

  public void beginRequest(Slot<Session> slot) throws SQLException {
    try {
      raw.beginRequest();
    } catch (SQLException | RuntimeException | Error e) {
      slot.revoke(slot.lease(), CloseReason.BROKEN);
      throw e;
    }
  }

  public boolean isWorker() {
    return worker == Thread.currentThread().getId();
  }

  public void note(int change) {
    if ((changes & change) != change) {
      synchronized (this) {
        changes |= change;
      }
    }
  }

  /**
   * Returns the connection if there is nothing to undo, and tells whether it did. It writes no
   * field, so that of two threads that close one handle at once the slower can erase nothing.
   */
  public boolean giveBackIfClean(Slot<Session> slot, long lease) {
    int seen = changes;
    if (seen != 0 && (seen != Change.USED || rules.cleansAfterAnyUse)) {
      return false;
    }
    try {
      if (seen != 0) {
        if (!slot.isHeld(lease) || !state.isSettled()) {
          return false;
        }
        raw.clearWarnings();
      }
      if (hasRequests && slot.isHeld(lease)) {
        raw.endRequest();
      }
    } catch (SQLException | RuntimeException e) {
      return false; // The long way meets the failure again, and deals with it.
    }
    slot.release(lease);
    return true;
  }

  /** Sets a property for a borrower. */
  public void set(SessionProperty property, @Nullable Object value) throws SQLException {
    if (!state.isOriginal(property, value)) {
      note(property.bit);
    }
    property.set(raw, value);
    if (property == SessionProperty.CATALOG) {
      catalog = value;
    } else if (property == SessionProperty.SCHEMA) {
      schema = value;
    }
  }

  /** Returns a statement's key in the cache, or null if it must not be cached. */
  public StatementCache.@Nullable Key cacheKey(String sql, Object variant) {
    if (cache == null
        || (changes & (UNKNOWN_MEANING | Effect.SCHEMA | SessionProperty.HOLDABILITY.bit)) != 0) {
      return null;
    }
    boolean moved = (changes & NAMESPACE) != 0;
    return new StatementCache.Key(sql, variant, moved ? catalog : null, moved ? schema : null);
  }

  /** Draws the lessons from a failure of the driver's. The caller holds the slot. */
  public void failed(Slot<Session> slot, SQLException failure) {
    note(Change.FAILED | (dialect.rollsBackTransaction(failure) ? Change.ROLLED_BACK : 0));
    if (rules.errors.isFatal(failure, dialect) || isClosed()) {
      slot.reportBroken();
    } else if (dialect.isReadOnlyServer(failure) && !askedForReadOnly()) {
      slot.subPool().clear(CloseReason.DEMOTED);
    } else if (dialect.isStalePlan(failure)) {
      note(Effect.SCHEMA);
    }
  }

  /** Whatever the error said, the driver may have given the connection up. */
  private boolean isClosed() {
    try {
      return raw.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }

  private boolean askedForReadOnly() {
    return state.isReadOnly()
        || (changes
                & (SessionProperty.READ_ONLY.bit
                    | Effect.TRANSACTION_MODE
                    | Effect.TRANSACTION
                    | UNKNOWN_MEANING))
            != 0;
  }

  /** Whether a commit now would store nothing, or less than all, and not say so. */
  public boolean hasFailedTransaction() throws SQLException {
    return (changes & Change.ROLLED_BACK) != 0 || isTransactionAborted();
  }

  /** Whether the database refuses all work until a rollback. */
  public boolean isTransactionAborted() throws SQLException {
    return (changes & (Change.FAILED | Change.EXPOSED)) != 0 && dialect.isTransactionAborted(raw);
  }

  public void transactionEnded() {
    if ((changes & Change.FAILED) != 0) {
      synchronized (this) {
        changes &= ~(Change.FAILED | Change.ROLLED_BACK);
      }
    }
  }

  /**
   * Makes the session as it was when new and returns it to the pool, or else has it replaced. The
   * caller has begun the slot's reset.
   *
   * @param leftOpen what the borrower did not close
   */
  public void giveBack(
      Slot<Session> slot, long lease, @Nullable List<? extends OpenResource> leftOpen) {
    if (cancelling.get() > 0 || (leftOpen != null && !isWorker())) {
      // Either could still reach the connection once it is the next borrower's.
      slot.revoke(lease, CloseReason.REVOKED);
      return;
    }
    boolean clean = false;
    try {
      if ((changes & Change.EXPOSED) == 0) {
        cleanUp(slot, leftOpen);
      } else {
        cleanUpOnWorker(slot, leftOpen);
      }
      clean = true;
    } catch (SQLException | RuntimeException e) {
      LOG.log(
          Level.DEBUG,
          "A session could not be reset, so its connection is replaced",
          rules.secrets.mask(e));
      if (e instanceof SQLException failure && rules.errors.isFatal(failure, dialect)) {
        slot.reportBroken();
      }
    } finally {
      if (clean) {
        slot.endReset(lease);
      } else {
        slot.revoke(lease, CloseReason.UNCLEAN);
      }
    }
  }

  /**
   * The driver may wait on its own locks, as for a COPY left open, and only an interrupt ends that.
   */
  private void cleanUpOnWorker(Slot<Session> slot, @Nullable List<? extends OpenResource> leftOpen)
      throws SQLException {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              cleanUp(slot, leftOpen);
              return true;
            });
    rules.workers.execute(task);
    try {
      task.get(timeLimitMillis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      task.cancel(true);
      throw new SQLException("The reset did not end well", e);
    }
  }

  private void cleanUp(Slot<Session> slot, @Nullable List<? extends OpenResource> leftOpen)
      throws SQLException {
    running = null;
    boolean plain = changes == Change.USED && leftOpen == null && !rules.cleansAfterAnyUse;
    if (!plain || !state.isSettled()) {
      state.within(timeLimitMillis, () -> restore(slot, leftOpen));
    }
    if (hasRequests) {
      raw.endRequest();
    }
    raw.clearWarnings();
    changes = 0;
  }

  private void restore(Slot<Session> slot, @Nullable List<? extends OpenResource> leftOpen)
      throws SQLException {
    if (leftOpen != null) {
      for (OpenResource resource : leftOpen) {
        resource.release();
      }
    }
    boolean fully =
        state.needsResetFor(changes)
            || switch (rules.reset) {
              case AUTO -> (changes & UNKNOWN_MEANING) != 0;
              case ALWAYS -> true;
              case NEVER -> false;
            };
    boolean replace = fully && (!state.canReset() || (changes & Effect.LASTING) != 0);
    if (fully) {
      rules.counts.sessionResets.increment();
    }
    if (cache != null && (fully || rules.clearCacheOnReturn)) {
      cache.clear();
    }
    if (replace) {
      slot.retire(CloseReason.UNCLEAN);
    }
    // Even a connection that is to be closed is rolled back now, so that its locks are free when
    // close() returns.
    state.restore(
        slot.isRetiring() ? changes & Effect.TRANSACTION : changes, fully && !slot.isRetiring());
    catalog = null;
    schema = null;
    if ((changes & Effect.SCHEMA) != 0 && (cache != null || dialect.keepsPlans())) {
      rules.schemaVersion.incrementAndGet();
      slot.subPool().suspect();
    }
  }

  /** Has the server answer, and forgets prepared statements if a table has changed. */
  public void validate() throws SQLException {
    state.within(
        timeLimitMillis,
        () -> {
          int current = rules.schemaVersion.get();
          boolean outdated = current != schemaVersion;
          if (outdated) {
            schemaVersion = current;
            if (cache != null) {
              cache.clear();
            }
            dialect.forgetPlans(raw);
          }
          if (validationQuery != null) {
            Dialect.execute(raw, validationQuery);
          } else if (!raw.isValid(Math.max(1, timeLimitMillis / 1000))) {
            throw new SQLException("The connection is not valid", "08006");
          }
          if ((outdated || validationQuery != null) && !raw.getAutoCommit()) {
            raw.rollback();
          }
        });
    raw.clearWarnings();
  }

  /** Ends the connection under a borrower who may be using it. It never returns to autocommit. */
  public void abort() throws SQLException {
    Statement statement = running;
    try (physical) {
      if (statement != null) {
        attempt(statement::cancel);
      }
      attempt(() -> raw.abort(Runnable::run));
      if (!raw.isClosed() && physical.xa() == null && !raw.getAutoCommit()) {
        raw.rollback();
      }
    }
  }

  private void attempt(SessionState.Bounded step) {
    try {
      step.run();
    } catch (SQLException | RuntimeException | AbstractMethodError e) {
      LOG.log(Level.DEBUG, "A step of aborting a connection failed", rules.secrets.mask(e));
    }
  }
}
